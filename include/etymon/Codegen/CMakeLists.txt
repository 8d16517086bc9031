etymon_add_passes(Codegen)
