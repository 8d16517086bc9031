// RUN: etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo -o %t.mlir
// RUN: not etymon-translate --export-tosa %t.mlir -o %t.tosa 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: etymon-translate --export-tosa --narrow-int64 %t.mlir -o %t.tosa 2>&1 | FileCheck %s --check-prefix=WARNED
// RUN: etymon-translate --import-tosa %t.tosa \
// RUN:   | etymon-opt --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=xi64 --implicit-check-not='"int64"'
// RUN: etymon-translate --import-tosa %t.tosa | FileCheck %s --check-prefix=BYTES

// REFUSED: net.py:4: error: cannot export 'tensor<2xi64>' in 'tosa.add': TOSA 1.0 has no int64

// WARNED: warning: these lines compute on int64 that is narrowed to int32
// WARNED-NEXT: net.py:4:
// WARNED-NOT: net.py

// CHECK: func.func @main(%arg0: tensor<2xi32>
// CHECK-SAME: inputs = [{dtype = "int32", name = "ids"}]
// CHECK-SAME: outputs = [{dtype = "int32"}, {dtype = "int32"}]
func.func @main(%ids: tensor<2xi64>) -> (tensor<2xi64>, tensor<2xi32>) attributes {
    etymon.signature = {version = 1, inputs = [{name = "ids", dtype = "int64"}],
                        outputs = [{dtype = "int64"}, {dtype = "int32"}],
                        arguments = [{name = "ids", tensor = 0}],
                        result = {kind = "tuple", items = [{tensor = 0}, {tensor = 1}]}}} {
  // BYTES: "0x08000000FFFFFF7F00000080"
  %ends = "tosa.const"() {values = dense_resource<ends> : tensor<2xi64>} : () -> tensor<2xi64>
  // CHECK: tosa.add {{.*}} {etymon.narrowed}
  %0 = tosa.add %ids, %ends : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64> loc("net.py":4:0)

  // CHECK: %[[BITS:.*]] = "tosa.const"() <{values = dense<31> : tensor<1xi32>
  // CHECK: tosa.arithmetic_right_shift %{{.*}}, %[[BITS]]
  %bits = "tosa.const"() {values = dense<63> : tensor<1xi64>} : () -> tensor<1xi64>
  %sign = tosa.arithmetic_right_shift %0, %bits {round = false}
      : (tensor<2xi64>, tensor<1xi64>) -> tensor<2xi64>

  // CHECK: tosa.identity{{.*}}"net.py":6:0
  %1 = tosa.cast %0 : (tensor<2xi64>) -> tensor<2xi32> loc("net.py":6:0)
  return %sign, %1 : tensor<2xi64>, tensor<2xi32>
}

{-#
  dialect_resources: {builtin: {ends: "0x08000000FFFFFF7F0000000000000080FFFFFFFF"}}
#-}
