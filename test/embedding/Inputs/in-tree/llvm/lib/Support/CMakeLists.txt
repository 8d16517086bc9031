add_stand_ins(LLVMSupport)
