#loc1 = loc("/venv/site-packages/torch/nn/modules/conv.py":565:0)
#loc2 = loc("/models/blocks.py":28:0)
#loc12 = loc(callsite(#loc1 at #loc2))
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<1x3x8x8xf32>) -> tensor<1x5xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<1x3x8x8xf32> loc(callsite(#loc1 at #loc2))):
    %0 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_6> : tensor<4xf32>}> : () -> tensor<4xf32> loc(#loc18)
    %1 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_5> : tensor<4xf32>}> : () -> tensor<4xf32> loc(#loc19)
    %2 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>}> : () -> tensor<4xf32> loc(#loc15)
    %3 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>}> : () -> tensor<4xf32> loc(#loc12)
    %4 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32> loc(#loc)
    %5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8> loc(#loc)
    %6 = "tosa.const_shape"() <{values = dense<[1, 4, 1, 1]> : tensor<4xindex>}> : () -> !tosa.shape<4> loc(#loc)
    %7 = "tosa.const_shape"() <{values = dense<[1, 4]> : tensor<2xindex>}> : () -> !tosa.shape<2> loc(#loc8)
    %8 = "tosa.const_shape"() <{values = dense<[1, 1, 4]> : tensor<3xindex>}> : () -> !tosa.shape<3> loc(#loc16)
    %9 = "tosa.const_shape"() <{values = dense<[1, 5]> : tensor<2xindex>}> : () -> !tosa.shape<2> loc(#loc)
    %10 = "tosa.const"() <{values = dense<"0x8BDABCBA6E96503DE29905BEC56ED33D293A6EBDE2A1ABBD543222BE9CF21ABD58288F3DDB0711BEFC443CBEC5A4233ECCCD97BDE48302BE2D3A22BDC461533D0379A2BD0E78133E56E479BBB69AE93B221DFEBCFC401C3E09D19B3D43D2A63CD7E88BBCDD7DEC3DF270323EA2D036BEFD12E6BD9A30CBBDEC1FF8BD6966293E2EADF83D619047BD1CDFAF3D6317E73D88A299BD1C07BF3D54CCAEBD87442A3E9AD3253CFC8AE3BBDB78FFBD6511CABD3613FC3D416FB5BD395D053DA8E9433E28AE09BE8F0038BE206D9C3D299138BE34650EBE15FBD43CCB21043EC6246E3D6AE69A3DBA11E8BDE15ED83D0448233EF4E3123DF6FCC6BCA57D2B3EE2C918BED7C7F03B94E22D3EF29508BEADA5363DD9E01C3DE89ACBBD8C83F43D215E2BBE3456B23D72393D3EE807913CB1819E3DAEDD17BE2093F6BDF077E9BD887090BDC0A837BE1F182F3ECD7C903DC5F3E2BDE0D7153E9451C73D7664393EEC9444BE76130D3EDEC9043E0C8B133D5D5F933D9FDAABBDFCCA04BDC90B43BEA06546BD34B801BD0CADFFBD3ABA3BBE566BB4BD86CCC43D7BB262BB7091973DB5FC243D8C6714BEFF72E9BDF5BA19BEAA0218BE"> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32> loc(#loc12)
    %11 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1xf32>}> : () -> tensor<1xf32> loc(#loc15)
    %12 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_1> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32> loc(#loc15)
    %13 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_3> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32> loc(#loc15)
    %14 = "tosa.const"() <{values = dense_resource<torch_tensor_4_torch.float32_4> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32> loc(#loc15)
    %15 = "tosa.const"() <{values = dense<[[[[-0.202846378], [0.0199667215], [-0.0709050521], [0.211946487]], [[0.302456707], [-0.162642926], [0.0712521523], [0.315748751]], [[0.228433296], [0.15772967], [-0.217155263], [0.2116853]]], [[[-0.281094313], [-0.319749653], [-0.0171064548], [0.316471189]], [[-0.0829614401], [-0.197568893], [0.238616943], [-0.0241072178]], [[0.0150408745], [-0.083443284], [-0.0342667513], [-0.299440503]]], [[[0.0486336946], [-0.162371129], [0.0092640724], [-0.158025742]], [[0.0790580958], [-0.116611123], [-0.0287563019], [0.226968408]], [[0.130809426], [-0.273207247], [0.0674604625], [-0.0021608274]]]]> : tensor<3x3x4x1xf32>}> : () -> tensor<3x3x4x1xf32> loc(#loc19)
    %16 = "tosa.const"() <{values = dense<[[[[-0.101418376, 2.742030e-01, 0.270320535, -0.482215941]]], [[[0.311891019, -0.391254723, -0.105705142, -0.202736318]]], [[[-0.0963076353, -0.0981713533, -0.448674977, -0.431718946]]], [[[-0.0782397389, 0.00646609068, -0.227137446, 0.188349605]]]]> : tensor<4x1x1x4xf32>}> : () -> tensor<4x1x1x4xf32> loc(#loc18)
    %17 = "tosa.const"() <{values = dense<1.562500e-02> : tensor<1x1xf32>}> : () -> tensor<1x1xf32> loc(#loc8)
    %18 = "tosa.const"() <{values = dense<[[[0.451501548, -0.0576972365, 0.0536524653, 0.240252674, -0.41204071], [0.181076884, -0.223203421, -0.104684353, 0.176579475, 0.270922065], [-0.451230466, 0.399826646, 0.35705632, -0.12023735, 0.396989048], [0.316348672, -0.404047608, 0.139572263, -0.105152726, 0.342112422]]]> : tensor<1x4x5xf32>}> : () -> tensor<1x4x5xf32> loc(#loc16)
    %19 = "tosa.const"() <{values = dense_resource<torch_tensor_5_torch.float32> : tensor<1x5xf32>}> : () -> tensor<1x5xf32> loc(#loc16)
    %20 = "tosa.transpose"(%arg0) <{perms = array<i32: 0, 2, 3, 1>}> : (tensor<1x3x8x8xf32>) -> tensor<1x8x8x3xf32> loc(#loc12)
    %21 = "tosa.conv2d"(%20, %10, %3, %4, %4) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32> loc(#loc12)
    %22 = "tosa.transpose"(%21) <{perms = array<i32: 0, 3, 1, 2>}> : (tensor<1x8x8x4xf32>) -> tensor<1x4x8x8xf32> loc(#loc12)
    %23 = "tosa.add"(%11, %2) : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32> loc(#loc15)
    %24 = "tosa.rsqrt"(%23) : (tensor<4xf32>) -> tensor<4xf32> loc(#loc15)
    %25 = "tosa.sub"(%22, %12) : (tensor<1x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x8x8xf32> loc(#loc15)
    %26 = "tosa.reshape"(%24, %6) : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32> loc(#loc15)
    %27 = "tosa.mul"(%25, %26, %5) : (tensor<1x4x8x8xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x8x8xf32> loc(#loc15)
    %28 = "tosa.mul"(%27, %13, %5) : (tensor<1x4x8x8xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<1x4x8x8xf32> loc(#loc15)
    %29 = "tosa.add"(%28, %14) : (tensor<1x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x8x8xf32> loc(#loc15)
    %30 = "tosa.clamp"(%29) <{max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32> loc(#loc7)
    %31 = "tosa.transpose"(%30) <{perms = array<i32: 0, 2, 3, 1>}> : (tensor<1x4x8x8xf32>) -> tensor<1x8x8x4xf32> loc(#loc19)
    %32 = "tosa.depthwise_conv2d"(%31, %15, %1, %4, %4) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x4xf32>, tensor<3x3x4x1xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32> loc(#loc19)
    %33 = "tosa.clamp"(%32) <{max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32> loc(#loc14)
    %34 = "tosa.conv2d"(%33, %16, %0, %4, %4) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x4xf32>, tensor<4x1x1x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32> loc(#loc18)
    %35 = "tosa.transpose"(%34) <{perms = array<i32: 0, 3, 1, 2>}> : (tensor<1x8x8x4xf32>) -> tensor<1x4x8x8xf32> loc(#loc18)
    %36 = "tosa.add"(%30, %35) : (tensor<1x4x8x8xf32>, tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32> loc(#loc17)
    %37 = "tosa.reduce_sum"(%36) <{axis = 2 : i32}> : (tensor<1x4x8x8xf32>) -> tensor<1x4x1x8xf32> loc(#loc8)
    %38 = "tosa.reduce_sum"(%37) <{axis = 3 : i32}> : (tensor<1x4x1x8xf32>) -> tensor<1x4x1x1xf32> loc(#loc8)
    %39 = "tosa.reshape"(%38, %7) : (tensor<1x4x1x1xf32>, !tosa.shape<2>) -> tensor<1x4xf32> loc(#loc8)
    %40 = "tosa.mul"(%39, %17, %5) : (tensor<1x4xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<1x4xf32> loc(#loc8)
    %41 = "tosa.reshape"(%40, %8) : (tensor<1x4xf32>, !tosa.shape<3>) -> tensor<1x1x4xf32> loc(#loc16)
    %42 = "tosa.matmul"(%41, %18, %4, %4) : (tensor<1x1x4xf32>, tensor<1x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5xf32> loc(#loc16)
    %43 = "tosa.reshape"(%42, %9) : (tensor<1x1x5xf32>, !tosa.shape<2>) -> tensor<1x5xf32> loc(#loc16)
    %44 = "tosa.add"(%43, %19) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32> loc(#loc16)
    "func.return"(%44) : (tensor<1x5xf32>) -> () loc(#loc16)
  }) : () -> () loc(#loc12)
}) : () -> () loc(#loc)
#loc = loc(unknown)
#loc3 = loc("/models/blocks.py":15:0)
#loc4 = loc("/models/blocks.py":30:0)
#loc5 = loc("/models/blocks.py":14:0)
#loc6 = loc("/venv/site-packages/torch/nn/modules/batchnorm.py":210:0)
#loc7 = loc("/models/blocks.py":29:0)
#loc8 = loc("/models/blocks.py":31:0)
#loc9 = loc("/venv/site-packages/torch/nn/modules/linear.py":134:0)
#loc10 = loc("/models/blocks.py":32:0)
#loc11 = loc("/models/blocks.py":16:0)
#loc13 = loc(callsite(#loc3 at #loc4))
#loc14 = loc(callsite(#loc5 at #loc4))
#loc15 = loc(callsite(#loc6 at #loc7))
#loc16 = loc(callsite(#loc9 at #loc10))
#loc17 = loc(callsite(#loc11 at #loc4))
#loc18 = loc(callsite(#loc1 at #loc13))
#loc19 = loc(callsite(#loc1 at #loc14))

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32_6: "0x040000003A6AE6BEC0360ABDA221E13E38D750BE",
      torch_tensor_4_torch.float32_5: "0x0400000093A829BEACC882BE00B89FBE480B90BE",
      torch_tensor_4_torch.float32_2: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32: "0x0400000015BC2DBC1BB6EC3C4F69A1BD5EDFE93D",
      torch_tensor_4_torch.float32_1: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32_3: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_4: "0x0400000000000000000000000000000000000000",
      torch_tensor_5_torch.float32: "0x04000000AC93B4BE60AEB63C9076B4BE88EC8CBE302C95BE"
    }
  }
#-}
