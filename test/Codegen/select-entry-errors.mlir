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
func.func @main(%x: tensor<0xf32>) { return }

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

tosa.variable @state = dense<0.0> : tensor<2xf32>
func.func @main(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{cannot run 'tosa.variable_write': the JIT does not have it}}
  tosa.variable_write @state, %x : tensor<2xf32>
  %0 = "tosa.cond_if"(%c) ({
    // expected-error @+1 {{cannot run 'tosa.cast' on 'tensor<2xf8E5M2>': the JIT has f32}}
    %1 = tosa.cast %x : (tensor<2xf32>) -> tensor<2xf8E5M2>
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
