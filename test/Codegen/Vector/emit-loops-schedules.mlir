// A schedule that was written by hand is obeyed, or refused with its fault.

// DEFINE: %{emit} = etymon-opt --etymon-emit-loops --canonicalize 2>&1
// RUN: sed 's/SCHEDULE/{tile = [2, 8], order = [1, 0], lanes = 4, panel = 5, parallel}/' %s | %{emit} | FileCheck %s
// RUN: sed 's/SCHEDULE/{tile = [2], order = [1, 0]}/' %s | not %{emit} | FileCheck %s --check-prefix=SHORT
// RUN: sed 's/SCHEDULE/{tile = [2, 0], order = [1, 0]}/' %s | not %{emit} | FileCheck %s --check-prefix=EMPTY
// RUN: sed 's/SCHEDULE/{tile = [2, 8], order = [1, 1]}/' %s | not %{emit} | FileCheck %s --check-prefix=ORDER
// RUN: sed 's/SCHEDULE/{tile = [2, 8], order = [1, 0], dots}/' %s | not %{emit} | FileCheck %s --check-prefix=DOTS
// RUN: sed 's/SCHEDULE/{tile = [2, 8], order = [1, 0], lane = 4}/' %s | not %{emit} | FileCheck %s --check-prefix=NAME

// Three panels meet four blocks of columns. The last panel has only two tiles.
// CHECK: scf.for {{.*}} to %c12{{[ _]}}
// CHECK: %[[END:.*]] = arith.minsi
// CHECK: scf.for {{.*}} to %[[END]]
// CHECK: iter_args({{.*}} -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>) {
// CHECK: } {etymon.parallel}

// SHORT: error: cannot follow its schedule: {{.*}}'tile'
// EMPTY: error: cannot follow its schedule: {{.*}}tile
// ORDER: error: cannot follow its schedule: {{.*}}'order'
// DOTS: error: cannot follow its schedule: {{.*}}'dots'
// NAME: error: cannot follow its schedule: {{.*}}'lane'
func.func @product(%a: memref<24x5xf32>, %b: memref<5x32xf32>, %c: memref<24x32xf32>) {
  linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<24x5xf32>, memref<5x32xf32>) outs(%c : memref<24x32xf32>) attrs = {etymon.schedule = SCHEDULE} {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %0 = math.fma %x, %y, %sum : f32
    linalg.yield %0 : f32
  }
  return
}
