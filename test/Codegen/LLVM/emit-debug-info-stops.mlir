// RUN: etymon-opt %s --etymon-emit-debug-info=stops --mlir-print-debuginfo -o %t
// RUN: mlir-translate %t --mlir-to-llvmir | FileCheck %s --implicit-check-not='"nop"'
// RUN: etymon-opt %s --etymon-emit-debug-info | FileCheck %s --check-prefix=PLAIN
// PLAIN-NOT: llvm.inline_asm

#sin = loc(fused<{etymon.origin = 1, kind = "fx", node = "sin"}>[
  "sin"(callsite("gate"("net.py":4:0) at "forward"("net.py":12:0)))])
#mul = loc(fused<{etymon.origin = 1, kind = "fx", node = "mul"}>[
  "mul"(callsite("gate"("net.py":5:0) at "forward"("net.py":12:0)))])
#add = loc(fused<{etymon.origin = 1, kind = "fx", node = "add"}>["add"("forward"("net.py":13:0))])
#again = loc(fused<{etymon.origin = 1, kind = "fx", node = "sin_1"}>[
  "sin_1"(callsite("gate"("net.py":4:0) at "forward"("net.py":12:0)))])
#view = loc(fused<{etymon.origin = 1, kind = "fx", node = "view"}>["view"("forward"("net.py":14:0))])
#exp = loc(fused<{etymon.origin = 1, kind = "fx", node = "exp"}>[
  "exp"(callsite("gate"("net.py":3:0) at "forward"("net.py":12:0)))])

llvm.func @kernel()

// CHECK-LABEL: define void @main
llvm.func @main() {
  // The lines of one kernel come in the order of the source, and the line that
  // calls both stops once. `add` waits for the call that does its work.
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L12:[0-9]+]]
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L4:[0-9]+]]
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L5:[0-9]+]]
  // CHECK-NEXT: call void @kernel(), !dbg ![[CALL:[0-9]+]]
  llvm.call @kernel() : () -> () loc(fused[#mul, #sin, #add])
  // An origin stops once, however many kernels it has.
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L13:[0-9]+]]
  // CHECK-NEXT: call void @kernel()
  // CHECK-NEXT: call void @kernel()
  llvm.call @kernel() : () -> () loc(#add)
  llvm.call @kernel() : () -> () loc(#add)
  // A line that is reached again is in a block of its own.
  // CHECK-NEXT: #dbg_value(i32 1,
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L12_AGAIN:[0-9]+]]
  // CHECK-NEXT: #dbg_value(i32 1,
  // CHECK-NEXT: "nop"
  // CHECK-NEXT: call void @kernel()
  llvm.call @kernel() : () -> () loc(#again)
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L14:[0-9]+]]
  // CHECK-NEXT: ret void
  llvm.return loc(#view)
}

// Work on weights stops only at the lines that `main` does not have.
// CHECK-LABEL: define void @prepare
llvm.func @prepare() {
  // CHECK-NEXT: "nop"{{.*}} !dbg ![[L3:[0-9]+]]
  // CHECK-NEXT: call void @kernel()
  llvm.call @kernel() : () -> () loc(fused[#sin, #exp])
  llvm.return
}

// Only stops have a column.
// CHECK-DAG: ![[L12]] = !DILocation(line: 12, column: 1, scope: ![[FORWARD:[0-9]+]],
// CHECK-DAG: ![[L4]] = !DILocation(line: 4, column: 1, scope: ![[GATE:[0-9]+]], inlinedAt: ![[CALLER:[0-9]+]])
// CHECK-DAG: ![[CALLER]] = !DILocation(line: 12, scope: ![[FORWARD]],
// CHECK-DAG: ![[L5]] = !DILocation(line: 5, column: 1, scope: ![[GATE]], inlinedAt: ![[CALLER]])
// CHECK-DAG: ![[CALL]] = !DILocation(line: 5, scope: ![[GATE]], inlinedAt: ![[CALLER]])
// CHECK-DAG: ![[L13]] = !DILocation(line: 13, column: 1, scope: ![[FORWARD]],
// CHECK-DAG: ![[L12_AGAIN]] = !DILocation(line: 12, column: 1, scope: ![[BLOCK:[0-9]+]],
// CHECK-DAG: ![[BLOCK]] = distinct !DILexicalBlock(scope: ![[FORWARD]],
// CHECK-DAG: ![[L14]] = !DILocation(line: 14, column: 1, scope: ![[FORWARD]],
// CHECK-DAG: ![[L3]] = !DILocation(line: 3, column: 1, scope: ![[GATE]],
