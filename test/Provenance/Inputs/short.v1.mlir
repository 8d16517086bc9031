#loc2 = loc("~dny2")
module {
  func.func @main(%arg0: tensor<4xf32> loc("~dny2")) -> tensor<4xf32> {
    %0 = tosa.abs %arg0 : (tensor<4xf32>) -> tensor<4xf32> loc(#loc3)
    %1 = tosa.add %0, %0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc(#loc4)
    return %1 : tensor<4xf32> loc(#loc5)
  } loc(#loc1)
} loc(#loc)
#loc = loc("~dny0")
#loc1 = loc("~dny1")
#loc3 = loc("~dny3")
#loc4 = loc("~dny4")
#loc5 = loc("~dny5")

