etymon_add_passes(Target)
