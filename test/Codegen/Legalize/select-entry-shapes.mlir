// RUN: etymon-opt %s --etymon-select-entry=shapes=3x2,1x2 --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: not etymon-opt %s --etymon-select-entry=shapes=3x2 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not etymon-opt %s --etymon-select-entry=shapes=3x4,1x2 2>&1 | FileCheck %s --check-prefix=FIXED
// RUN: not etymon-opt %s --etymon-select-entry=shapes=3x2,2x2 2>&1 | FileCheck %s --check-prefix=BROADCAST

// CHECK: func @main(%{{[^:]*}}: tensor<3x2xf32> {{.*}}: tensor<1x2xf32> {{.*}}) -> tensor<6xf32>
// CHECK: tosa.add {{.*}} -> tensor<3x2xf32> loc("net.py":3:0)
// CHECK: tosa.reshape {{.*}} -> tensor<6xf32> loc("net.py":4:0)

// COUNT: error: has 2 arguments, but 1 shapes are given
// FIXED: error: 'func.func' needs 'tensor<?x2xf32>', but gets [3, 4]
// BROADCAST: net.py:3:0: error: 'tosa.add'
func.func @main(%x: tensor<?x2xf32>, %y: tensor<*xf32>) -> tensor<?xf32> {
  %0 = tosa.add %x, %y : (tensor<?x2xf32>, tensor<*xf32>) -> tensor<*xf32> loc("net.py":3:0)
  %flat = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %1 = tosa.reshape %0, %flat : (tensor<*xf32>, !tosa.shape<1>) -> tensor<?xf32> loc("net.py":4:0)
  return %1 : tensor<?xf32>
}
