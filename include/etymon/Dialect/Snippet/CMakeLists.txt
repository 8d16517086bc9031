set(LLVM_TARGET_DEFINITIONS Snippet.td)
mlir_tablegen(SnippetDialect.h.inc -gen-dialect-decls)
mlir_tablegen(SnippetDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(SnippetOps.h.inc -gen-op-decls)
mlir_tablegen(SnippetOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(EtymonSnippetIncGen)
add_dependencies(etymon-headers EtymonSnippetIncGen)

etymon_add_passes(Snippet)
