// RUN: etymon-opt %s --split-input-file --etymon-select-entry --verify-diagnostics

// expected-error @+1 {{no entry function: expected one named 'main' or exactly one public one, but found 0}}
module {
  func.func private @main()
}

// -----

// expected-error @+1 {{but found 2}}
module {
  func.func @a() { return }
  func.func @b() { return }
}

// -----

// expected-error @+1 {{cannot run 'func.func' on 'tensor<?xf32>': a tensor needs a static shape}}
func.func @main(%x: tensor<?xf32>) { return }

// -----

// expected-error @+1 {{on 'tensor<0xf32>'}}
func.func @main(%x: tensor<0xf32>) -> tensor<0xf32> {
  return %x : tensor<0xf32>
}

// -----

// The count of elements would overflow.
// expected-error @+1 {{on 'tensor<4294967296x4294967296xf32>'}}
func.func @main(%x: tensor<4294967296x4294967296xf32>) { return }

// -----

// A shape is no buffer, so it cannot cross the boundary.
// expected-error @+1 {{cannot run 'func.func' on '!tosa.shape<1>'}}
func.func @main(%x: !tosa.shape<1>) { return }

// -----

// Every op is reported.
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot run 'math.sin': the JIT does not have it}}
  %0 = math.sin %x : tensor<2xf32>
  // expected-error @+1 {{cannot run 'tosa.cast' on 'tensor<2xf64>'}}
  %1 = tosa.cast %x : (tensor<2xf32>) -> tensor<2xf64>
  // expected-error @+1 {{cannot run 'tosa.custom'}}
  %2 = tosa.custom %x {operator_name = "op", domain_name = "demo", implementation_attrs = ""} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{cannot run 'cf.br'}}
  cf.br ^next
^next:
  return
}

// -----

// expected-error @+1 {{cannot run 'tosa.variable' on 'tensor<2xf64>': the JIT has f32}}
tosa.variable @state = dense<0.0> : tensor<2xf64>
func.func @main(%c: tensor<i1>, %x: tensor<2xf32>) {
  %0 = "tosa.cond_if"(%c) ({
    // expected-error @+1 {{cannot run 'tosa.cast' on 'tensor<2xf4E2M1FN>': the JIT has f32}}
    %1 = tosa.cast %x : (tensor<2xf32>) -> tensor<2xf4E2M1FN>
    tosa.yield %x : tensor<2xf32>
  }, {
    tosa.yield %x : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

// TOSA's verifiers accept all of these.
func.func @main(%i: tensor<2xi32>, %u: tensor<2xui8>, %b: tensor<2xi8>) {
  // expected-error @+1 {{cannot run 'tosa.exp' on 'tensor<2xi32>': TOSA does not define it for that element type}}
  %0 = tosa.exp %i : (tensor<2xi32>) -> tensor<2xi32>
  // expected-error @+1 {{cannot run 'tosa.cast' on 'tensor<2xui8>'}}
  %1 = tosa.cast %u : (tensor<2xui8>) -> tensor<2xi32>
  // expected-error @+1 {{cannot run 'tosa.cast' on 'tensor<2xi4>'}}
  %2 = tosa.cast %i : (tensor<2xi32>) -> tensor<2xi4>
  // expected-error @+1 {{'tosa.table' needs 256 entries, but has 2}}
  %3 = tosa.table %b, %b : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{cannot run the call of 'main': it is recursive}}
  call @main() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @main() {
  // expected-error @+1 {{cannot run the call of 'elsewhere': it needs a body of one block}}
  call @elsewhere() : () -> ()
  return
}

// -----

func.func @main(%x: tensor<1x1x1x1xi8>) {
  // expected-error @+1 {{cannot run 'tosa.max_pool2d': its padded input has more than 2^40 elements}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 2000001, 2000001>, stride = array<i64: 1, 1>, pad = array<i64: 2000000, 0, 2000000, 0>}
      : (tensor<1x1x1x1xi8>) -> tensor<1x1x1x1xi8>
  return
}

// -----

func.func @main(%x: tensor<4xi8>, %fill: tensor<1xi8>, %i: tensor<4xi32>, %table: tensor<513xi16>) {
  %three = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{'tosa.slice' takes 3 elements from 3 on, in a dimension of 4}}
  %0 = tosa.slice %x, %three, %three : (tensor<4xi8>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<3xi8>
  %padding = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{'tosa.pad' has negative padding: -1, 0}}
  %1 = tosa.pad %x, %padding, %fill : (tensor<4xi8>, !tosa.shape<2>, tensor<1xi8>) -> tensor<3xi8>
  // expected-error @+1 {{cannot run 'tosa.table' on 'tensor<4xi32>'}}
  %2 = tosa.table %i, %table : (tensor<4xi32>, tensor<513xi16>) -> tensor<4xi32>
  return
}

// -----

func.func @main(%x: tensor<1x1x1x3xf32>, %w: tensor<1x1x1x2xf32>, %z: tensor<1xf32>) {
  // expected-error @+1 {{'tosa.conv2d' needs dimension 3 of 'tensor<1x1x1x3xf32>' to equal dimension 3 of 'tensor<1x1x1x2xf32>'}}
  %0 = tosa.conv2d %x, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<1x1x1x3xf32>, tensor<1x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  return
}
