add_subdirectory(unit)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
# The Python tests run stock mlir-opt too.
file(WRITE ${PROJECT_BINARY_DIR}/llvm-tools-dir ${LLVM_TOOLS_BINARY_DIR})
