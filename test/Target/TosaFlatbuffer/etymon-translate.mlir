// RUN: rm -rf %t && mkdir %t
// RUN: etymon-translate --export-tosa %s -o %t/a.tosa
// RUN: etymon-translate --import-tosa < %t/a.tosa | FileCheck %s
// CHECK: tosa.abs {{.*}} loc(#loc

// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: not etymon-translate --import-tosa %t/none.tosa %{check}=ABSENT
// RUN: not etymon-translate --import-tosa %t/a.tosa --debug-json=%t/none.json %{check}=ABSENT
// ABSENT: error: cannot read '{{.*}}none.{{tosa|json}}': No such file

// RUN: not etymon-translate --export-tosa %s -o %t/none/a.tosa %{check}=FOLDER
// FOLDER: error: cannot write '{{.*}}a.tosa': No such file

// RUN: not etymon-translate --export-tosa %t/a.tosa %{check}=AGAIN
// AGAIN: is a TOSA flatbuffer already; --import-tosa reads it

// RUN: not etymon-translate --export-tosa %s -o %t/b --debug-json=%t/b %{check}=SAME
// SAME: --debug-json needs a file other than the flatbuffer

// RUN: not etymon-translate --import-tosa --narrow-int64 %t/a.tosa %{check}=NARROW
// NARROW: --narrow-int64 is for --export-tosa

// RUN: not etymon-translate --import-tosa %s %{check}=FOREIGN
// FOREIGN: error: the file is not a TOSA flatbuffer: its identifier is 'UN: ', not 'TOSA'

// RUN: not etymon-translate --import-tosa /dev/null %{check}=EMPTY
// EMPTY: error: the file is empty

// RUN: head -c 6 %t/a.tosa | not etymon-translate --import-tosa %{check}=TINY
// TINY: error: the file is truncated, or not a TOSA flatbuffer: it has only 6 bytes

// RUN: head -c 20 %t/a.tosa | not etymon-translate --import-tosa %{check}=CUT
// RUN: head -c -8 %t/a.tosa | not etymon-translate --import-tosa %{check}=CUT
// CUT: error: the TOSA flatbuffer is truncated or corrupt

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
