// RUN: not etymon-opt %s --etymon-emit-debug-json=mode=yaml 2>&1 | FileCheck %s --check-prefix=MODE
// MODE: error: the mode must be 'json' or 'tosa', not 'yaml'

// RUN: rm -rf %t
// RUN: not etymon-opt %s --etymon-emit-debug-json=output=%t/debug.json 2>&1 | FileCheck %s --check-prefix=FOLDER
// FOLDER: error: cannot write '{{.*}}debug.json': {{[Nn]}}o such file or directory

module {}
