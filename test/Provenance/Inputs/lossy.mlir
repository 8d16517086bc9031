func.func @main(%x: tensor<4xf32> loc("x")) -> tensor<4xf32> {
  %a = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc("abs_a"("net.py":4:8))
  %b = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc("abs_b"("net.py":5:8))
  %unused = tosa.sin %x : (tensor<4xf32>) -> tensor<4xf32> loc("sin"("net.py":6:8))
  %sum = tosa.add %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc("add"("net.py":7:8))
  return %sum : tensor<4xf32> loc("end")
} loc("main")
