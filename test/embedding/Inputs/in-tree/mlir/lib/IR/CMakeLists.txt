add_stand_ins(${INSTALLED_COMPONENTS})
