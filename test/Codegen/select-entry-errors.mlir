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
