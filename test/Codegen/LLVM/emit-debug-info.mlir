// RUN: etymon-opt %s --etymon-emit-debug-info --mlir-print-debuginfo -o %t
// RUN: mlir-translate %t --mlir-to-llvmir | FileCheck %s

// Only `main` and `prepare` get stops; see emit-debug-info-stops.mlir.
// RUN: etymon-opt %s --etymon-emit-debug-info=stops --mlir-print-debuginfo | diff %t -

// The origins stay readable under the debug info, all of them.
// RUN: etymon-opt %t --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=ORIGINS
// ORIGINS: llvm.fadd {{.*}} node = "add"{{.*}} node = "absorbed"

#add = loc(fused<{etymon.origin = 1, kind = "fx", node = "add"}>[
  "add"(callsite("gate"("my \"gate\".py":4:0) at "forward"("net.py":12:0)))])
#absorbed = loc(fused<{etymon.origin = 1, kind = "fx", node = "absorbed"}>[
  "absorbed"("forward"("net.py":30:0))])

// CHECK: define float @kernel({{.*}} !dbg ![[KERNEL:[0-9]+]]
// CHECK-NEXT: fadd {{.*}}, !dbg ![[ADD:[0-9]+]]
// CHECK-NEXT: fneg {{.*}}, !dbg ![[GENERATED:[0-9]+]]
llvm.func @kernel(%x: f32) -> f32 {
  %0 = llvm.fadd %x, %x : f32 loc(fused[#add, #absorbed])
  %1 = llvm.fneg %0 : f32 loc(unknown)
  llvm.return %1 : f32
}

// CHECK: declare void @external(){{$}}
llvm.func @external()

// The frames of the primary origin are inlined into the kernel, outermost
// first. An op with no origin has no line, and does not borrow one.
// CHECK-DAG: ![[ADD]] = !DILocation(line: 4, scope: ![[GATE:[0-9]+]], inlinedAt: ![[CALL:[0-9]+]])
// CHECK-DAG: ![[GATE]] = distinct !DISubprogram(name: "gate", {{.*}} file: ![[FILE:[0-9]+]],
// CHECK-DAG: ![[FILE]] = !DIFile(filename: "my \22gate\22.py"
// CHECK-DAG: ![[CALL]] = !DILocation(line: 12, scope: ![[FORWARD:[0-9]+]], inlinedAt: ![[GENERATED]])
// CHECK-DAG: ![[FORWARD]] = distinct !DISubprogram(name: "forward",
// CHECK-DAG: ![[GENERATED]] = !DILocation(line: 0, scope: ![[KERNEL]])
