// RUN: etymon-opt %s --etymon-lower-dots --canonicalize --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

#both = affine_map<(lane, within) -> (lane, within)>
#lane = affine_map<(lane, within) -> (lane)>
#dots = {indexing_maps = [#both, #both, #lane], iterator_types = ["parallel", "reduction"]}

// CHECK-LABEL: func @pairs(
// CHECK-NOT: vector.contract
// CHECK: {{pmadd.wd|arith.muli}}{{.*}} loc("dot")
// CHECK: arith.addi %arg2, {{.*}} : vector<3xi32> loc("dot")
func.func @pairs(%a: vector<3x2xi16>, %b: vector<3x2xi16>, %sums: vector<3xi32>) -> vector<3xi32> {
  %0 = arith.extsi %a : vector<3x2xi16> to vector<3x2xi32>
  %1 = arith.extsi %b : vector<3x2xi16> to vector<3x2xi32>
  %2 = vector.contract #dots %0, %1, %sums : vector<3x2xi32>, vector<3x2xi32> into vector<3xi32> loc("dot")
  return %2 : vector<3xi32>
}

// CHECK-LABEL: func @bytes(
// CHECK-NOT: vector.contract
// CHECK: {{vpdpbusd|arith.muli}}{{.*}} loc("dot")
// CHECK-NOT: vector.contract
func.func @bytes(%a: vector<5x4xi8>, %b: vector<5x4xi8>, %sums: vector<5xi32>) -> vector<5xi32> {
  %0 = arith.extui %a : vector<5x4xi8> to vector<5x4xi32>
  %1 = arith.extsi %b : vector<5x4xi8> to vector<5x4xi32>
  %2 = vector.contract #dots %0, %1, %sums : vector<5x4xi32>, vector<5x4xi32> into vector<5xi32> loc("dot")
  return %2 : vector<5xi32>
}

// CHECK-LABEL: func @signed_bytes(
// CHECK: vector.contract
func.func @signed_bytes(%a: vector<5x4xi8>, %sums: vector<5xi32>) -> vector<5xi32> {
  %0 = arith.extsi %a : vector<5x4xi8> to vector<5x4xi32>
  %1 = vector.contract #dots %0, %0, %sums : vector<5x4xi32>, vector<5x4xi32> into vector<5xi32>
  return %1 : vector<5xi32>
}

// CHECK-LABEL: func @triples(
// CHECK: vector.contract
func.func @triples(%a: vector<4x3xi16>, %sums: vector<4xi32>) -> vector<4xi32> {
  %0 = arith.extsi %a : vector<4x3xi16> to vector<4x3xi32>
  %1 = vector.contract #dots %0, %0, %sums : vector<4x3xi32>, vector<4x3xi32> into vector<4xi32>
  return %1 : vector<4xi32>
}

// CHECK-LABEL: func @single(
// CHECK: {{pmadd.wd|arith.muli}}
// CHECK: arith.addi %arg2, {{.*}} loc("sum")
func.func @single(%a: vector<4xi16>, %b: vector<4xi16>, %sums: vector<4xi32>) -> vector<4xi32> {
  %0 = arith.extsi %a : vector<4xi16> to vector<4xi32>
  %1 = arith.extsi %b : vector<4xi16> to vector<4xi32>
  %2 = arith.muli %0, %1 : vector<4xi32>
  %3 = arith.addi %sums, %2 : vector<4xi32> loc("sum")
  return %3 : vector<4xi32>
}

// CHECK-LABEL: func @high_halves(
// CHECK-COUNT-2: arith.muli {{.*}} : vector<2xi64> loc("high")
// CHECK: vector.shuffle {{.*}} [1, 5, 3, 7] {{.*}} loc("high")
func.func @high_halves(%a: vector<4xi32>, %b: vector<4xi32>) -> vector<4xi32> {
  %half = arith.constant dense<32> : vector<4xi64>
  %0 = arith.extsi %a : vector<4xi32> to vector<4xi64>
  %1 = arith.extsi %b : vector<4xi32> to vector<4xi64>
  %2 = arith.muli %0, %1 : vector<4xi64>
  %3 = arith.shrui %2, %half : vector<4xi64>
  %4 = arith.trunci %3 : vector<4xi64> to vector<4xi32> loc("high")
  return %4 : vector<4xi32>
}
