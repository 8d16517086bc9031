//===- Passes.td - Code generation passes ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

class TargetPass<string name, list<Option> more = []>
    : Pass<name, "::mlir::ModuleOp"> {
  let options = [
    Option<"vectorBits", "vector-bits", "unsigned", "0",
           "The width of a vector register (default: the host's)">,
    Option<"vectorRegisters", "vector-registers", "unsigned", "0",
           "The number of vector registers (default: the host's)">,
  ] # more;
}

def RaiseToTosaPass : Pass<"etymon-raise-to-tosa"> {
  let summary = "Write constants and views of other dialects as TOSA";
  let description = [{
    Other compilers mix these into their TOSA: `arith.constant`, the slices,
    reshapes, pads, concats and constants of the tensor dialect, and
    `linalg.transpose`, `broadcast` and `fill`. Those with dynamic sizes stay.

    ```mlir
    %row = tensor.extract_slice %x[1, 0] [1, 4] [1, 1]
        : tensor<3x4xf32> to tensor<4xf32>
    // becomes
    %0 = tosa.slice %x, %start, %size : (...) -> tensor<1x4xf32>
    %row = tosa.reshape %0, %shape : (...) -> tensor<4xf32>
    ```
  }];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def SelectEntryPass : Pass<"etymon-select-entry", "::mlir::ModuleOp"> {
  let summary = "Keep the entry function, and refuse what cannot run";
  let description = [{
    The entry is the function named by `entry`, or else `main`, or else the only
    public function. It is renamed `main`, and the functions that it calls are
    inlined. It must hold only TOSA ops that the JIT has.

    Every shape must be static, or follow from those of the arguments. Sizes are
    inferred op by op, and the ops on shapes become constants.

    ```mlir
    func.func @main(%x: tensor<?x2xf32>) -> tensor<?xf32>
    // with shapes=3x2 becomes
    func.func @main(%x: tensor<3x2xf32>) -> tensor<6xf32>
    ```
  }];
  let options = [
    Option<"entryName", "entry", "std::string", "",
           "The function to run (default: main, or the only public one)">,
    ListOption<"shapes", "shapes", "std::string",
               "The shape of each argument, as 3x2, or as - for a scalar">,
  ];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def LowerVariablesPass : Pass<"etymon-lower-variables", "::mlir::ModuleOp"> {
  let summary = "Pass variables in and out of the entry function";
  let description = [{
    Each variable becomes one more argument, with `etymon.state`, and one more
    result. Control flow, which `etymon-open-regions` must have opened, carries
    those that it writes.

    ```mlir
    %0 = tosa.variable_read @n : tensor<1xf32>
    tosa.variable_write @n, (tosa.add %0, %x)
    // becomes
    func.func @main(%x, %n {etymon.state}) { return (tosa.add %n, %x) }
    ```
  }];
}

def ExpandFloat8Pass : Pass<"etymon-expand-float8", "::mlir::ModuleOp"> {
  let summary = "Hold 8-bit floats as bytes, and compute on them in f32";
  let description = [{
    An op that only moves data moves the bytes. Any other gets its operands from
    a table of all 256 values, and its results are rounded to nearest, ties to
    even. What is too large becomes infinity, or NaN in a type without one.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect"];
}

def AssignStorageTypesPass
    : Pass<"etymon-assign-storage-types", "::mlir::ModuleOp"> {
  let summary = "Give each tensor the signless type that its buffer holds";
  let description = [{
    i4 becomes i8 and i48 becomes i64. Unsigned and quantized types become
    signless integers of their width, since TOSA's ops say in their attributes
    and operands what the bits mean.
  }];
}

def CheckNarrowedPass : Pass<"etymon-check-narrowed", "::mlir::ModuleOp"> {
  let summary = "Compute narrowed int64 in 64 bits, to find what does not fit";
  let description = [{
    An op with the attribute `etymon.narrowed` computed on int64 before it was
    saved as a flatbuffer. It does so again, and its result is then truncated
    in a way that `etymon-guard-kernels` checks.

    ```mlir
    %sum = tosa.add %a, %b {etymon.narrowed} : (...) -> tensor<4xi32>
    // becomes
    %0 = tosa.add %wide_a, %wide_b : (...) -> tensor<4xi64>
    %sum = linalg.generic ins(%0) { arith.trunci overflow<nsw> }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect"];
}

def OpenRegionsPass : Pass<"etymon-open-regions", "::mlir::ModuleOp"> {
  let summary = "Let the regions of control flow use outer values directly";
  let description = [{
    A `tosa.cond_if` loses its inputs, and a `tosa.while_loop` those that it
    never changes. Weights and constants are then known as such inside, and are
    not copied.
  }];
}

def RaiseIdiomsPass : Pass<"etymon-raise-idioms", "::mlir::ModuleOp"> {
  let summary = "Find sorts and accumulating scatters, which TOSA spells at length";
  let description = [{
    A count of the lesser elements of a long row becomes a call of the runtime,
    which sorts. A reduction in which each row selects its own updates becomes a
    scatter that combines them. A test of whether a row of scores is all masked
    looks at the maximum that its softmax has found.

    ```mlir
    %own = tosa.equal %targets, %row_numbers
    %sums = tosa.reduce_sum (tosa.select %own, %updates, %zero)
    // becomes
    %sums = tosa.scatter %zeros, %targets, %updates {etymon.combiner = addf}
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect", "::mlir::func::FuncDialect",
    "::mlir::memref::MemRefDialect"];
}

def SplitBatchPass : Pass<"etymon-split-batch", "::mlir::ModuleOp"> {
  let summary = "Run the first, large layers on one part of the batch at a time";
  let description = [{
    Their tensors then stay in the cache from one layer to the next. The parts
    share their kernels and their packed weights.

    ```mlir
    %y = layers(%x) : tensor<2x...>
    // becomes
    %y = tosa.concat layers(tosa.slice %x[0]), layers(tosa.slice %x[1])
    ```
  }];
  let options = [
    Option<"cacheBytes", "cache-bytes", "int64_t", "3000000",
           "Larger tensors are split">,
  ];
}

def DecomposeOperatorsPass
    : Pass<"etymon-decompose-operators", "::mlir::ModuleOp"> {
  let summary = "Write quantized, resampling and Fourier ops as simpler ones";
  let description = [{
    `rescale`, and `mul`, `negate` and the rounding shift of integers, become
    integer arithmetic that fuses with its neighbours. `resize` becomes gathers,
    `avg_pool2d` a convolution, `transpose_conv2d` a pointwise convolution whose
    results are added up, and the Fourier transforms matrix products. `sigmoid`
    and `avg_pool2d` of 16-bit floats are computed in f32.
  }];
}

def MergeTransposesPass : Pass<"etymon-merge-transposes", "::mlir::ModuleOp"> {
  let summary = "Merge transposes that only reshapes lie between";
  let description = [{
    They become one transpose, or none. Such chains arise where a model turns
    an image into tokens or back, beside a convolution.

    ```mlir
    %0 = tosa.transpose %x : tensor<1x8x8x3xf32> -> tensor<1x3x8x8xf32>
    %1 = tosa.reshape %0 : tensor<1x3x8x8xf32> -> tensor<1x3x64xf32>
    %2 = tosa.transpose %1 : tensor<1x3x64xf32> -> tensor<1x64x3xf32>
    // becomes
    %2 = tosa.reshape %x : tensor<1x8x8x3xf32> -> tensor<1x64x3xf32>
    ```
  }];
}

def LowerReductionsPass : TargetPass<"etymon-lower-reductions", [
    Option<"anyShape", "any-shape", "bool", "false",
           "Pack weights alike, whatever the shapes of the inputs">,
    Option<"dotBits", "dot-bits", "unsigned", "0",
           "The bits of a factor of an integer dot product, 8 or 16 "
           "(default: the host's)">]> {
  let summary = "Write convolutions, matmuls and reductions as linalg.generic";
  let description = [{
    Each becomes one `linalg.generic` that starts from the identity of its
    combiner, and floats accumulate in f32. Padding, bias and the packing of
    weights into blocks of one register tile become TOSA ops around it.
    A 3x3 convolution with fixed weights may get `etymon.winograd`. A concat of
    convolutions of a tensor's channels becomes one, with groups. A window that
    mostly meets its padding becomes a sum of 1x1 convolutions, and one of three
    dimensions a sum of those of two, if they then get `etymon.winograd`.

    Integer factors are widened, less their zero points: bytes to 16 bits, in
    pairs. With `dot-bits=8`, fixed weights without a zero point stay bytes, in
    fours. The input is then made unsigned, and the bias makes up for that.

    A float matmul computes its second factor as it reads it, if that is made of
    narrow integer weights, or if it is no weight and meets only a few rows. A
    second factor that repeats one matrix is packed once.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tosa::TosaDialect"];
}

def SinkReshapesPass : Pass<"etymon-sink-reshapes", "::mlir::ModuleOp"> {
  let summary = "Move reshapes from before elementwise ops to after them";
  let description = [{
    A reshape ends a kernel, so this lets the elementwise ops behind one join
    the kernel of the reduction that feeds them.
  }];
}

def SharePaddingPass : Pass<"etymon-share-padding", "::mlir::ModuleOp"> {
  let summary = "Let all users of a tensor that is padded read the padded one";
  let description = [{
    They read a slice of it, if none of them needs a copy for that. The pad is
    then the only user of the tensor, and can join the kernel that computes it.
  }];
}

def FoldViewsPass : Pass<"etymon-fold-views", "::mlir::ModuleOp"> {
  let summary = "Let reductions read through slices, transposes and reshapes";
  let description = [{
    The first input of a convolution, matmul or pool is read where it lies, if
    its last dimension is contiguous there. The chain of ops that packs the
    second input becomes one copy.
  }];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
}

def OutlineKernelsPass : Pass<"etymon-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Group ops into kernel functions, and share equal kernels";
  let description = [{
    A kernel is a reduction with the elementwise ops around it, a group of
    elementwise ops and transposes, or one other op. The first two may end in a
    pad. Work on weights alone moves
    out of control flow, and is not mixed with work on inputs, except for the
    reciprocal in a division and a broadcast too large to keep. The call carries
    the origins of all the kernel's ops, the reduction's first. A kernel that is
    not shared is named after the module and the node of that origin.

    Shared kernels that keep to the rows of their tensors, as those of a softmax,
    a layer norm or attention do, are called from one with `etymon.rows`.
  }];
  let options = [
    Option<"share", "share", "bool", "true",
           "Share equal kernels, whose bodies then have no locations">,
  ];
}

def UpdateInPlacePass : Pass<"etymon-update-in-place", "::mlir::ModuleOp"> {
  let summary = "Let scatters write straight into the state that they update";
  let description = [{
    This holds for scatters that lead from a state's argument to its result, if
    nothing reads the old value after them. Their kernel gets `etymon.in_place`
    on that argument, and the memory plan gives the result the same buffer.
  }];
}

def SharePreparedPass : Pass<"etymon-share-prepared", "::mlir::ModuleOp"> {
  let summary = "Take work on weights from a program that has done it";
  let description = [{
    A call on weights alone gets a key, as `etymon.prepared`, which is a hash of
    the kernels and the weights behind it. A call whose key is `known` becomes a
    weight of that name.

    ```mlir
    %packed = call @kernel0(%weight)
    // becomes
    %packed = "tosa.const"() <{values = dense_resource<prepared_3f9a...>}>
    ```
  }];
  let options = [
    ListOption<"known", "known", "std::string",
               "The keys of the tensors that the caller will supply">,
  ];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def PlanMemoryPass : Pass<"etymon-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Give each tensor a buffer, and split off work on weights";
  let description = [{
    Calls that depend on weights alone move to `prepare`. Weights become
    arguments, and every other tensor gets a fixed place in an output, the
    prepared weights or the arena. The module's `etymon.abi` lists the weights
    and the sizes; each call gets an `etymon.site` number. TOSA's control flow
    becomes `scf.if` and `scf.while` around the calls.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tosa::TosaDialect"];
}

def LowerScatterPass : Pass<"etymon-lower-scatter"> {
  let summary = "Write scatter as loops over single elements";
  let description = [{
    Upstream's lowering moves whole slices, whose offsets `etymon-guard-kernels`
    would not check.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"];
}

def ConvertTosaPass : Pass<"etymon-convert-tosa"> {
  let summary = "Lower TOSA with upstream's patterns, and fold nothing";
  let description = [{
    Upstream's passes try to fold each op before they lower it, and some of
    TOSA's folders give another value than the op: a cast of a constant `true`
    to f32 becomes -1. Here an op on constants runs like one on inputs.

    A `tile` that only broadcasts has a pattern of its own, with no reshape.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::index::IndexDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"];
}

def DecomposePaddingPass : Pass<"etymon-decompose-padding"> {
  let summary = "Write pads and concats as fills and copies into one tensor";
  let description = [{
    A pad fills only its border, so no element is written twice, and does so
    first, so that its source can be computed in place.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"];
}

def GuardKernelsPass : Pass<"etymon-guard-kernels", "::mlir::ModuleOp"> {
  let summary = "Check indices and divisors that depend on the data";
  let description = [{
    An access at an index out of range, an integer division by zero, or an
    `arith.trunci overflow<nsw>` that loses bits, reports to the runtime and goes
    on with a harmless value. Any `scf.while` then ends.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::scf::SCFDialect"];
}

def TileRowsPass : Pass<"etymon-tile-rows", "::mlir::ModuleOp"> {
  let summary = "Compute the steps of a fused kernel a few rows at a time";
  let description = [{
    Works on kernels with `etymon.rows`, on buffers. Their calls are inlined,
    and one loop goes around all of them. The buffers between the steps then
    hold one tile of rows, and stay in the cache.

    ```mlir
    %max = memref.alloc() : memref<512x1xf32>
    call @find_max(%x, %max)
    call @subtract(%x, %max, %y)
    // becomes
    scf.for %tile = 0 to 64 {
      %max = memref.alloca() : memref<8xf32>
      linalg.generic ins(%rows_of_x) outs(%max)
      linalg.generic ins(%rows_of_x, %max) outs(%rows_of_y)
    } {etymon.parallel}
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}

def ExpandWinogradPass : TargetPass<"etymon-expand-winograd"> {
  let summary = "Compute marked 3x3 convolutions with fewer multiplications";
  let description = [{
    Works on convolutions with `etymon.winograd`, on buffers. For each block of
    tiles it transforms the input, multiplies it by the transformed weights in
    one batched product, and transforms the result back. A tile of floats that
    is not finite, or whose results differ much in size, is computed again
    directly. The elementwise op after the convolution runs on each tile.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def ChooseSchedulesPass : TargetPass<"etymon-choose-schedules"> {
  let summary = "Decide how each linalg op on buffers is tiled and shared";
  let description = [{
    The decision is the attribute `etymon.schedule`. It follows from the shapes
    and the target alone. An op that cannot be read as strided loops gets none,
    and nor do the fill and the epilogue that join a reduction.

    ```mlir
    linalg.generic {...} ins(%a, %b) outs(%sums) attrs = {etymon.schedule = {
        tile = [4, 24], order = [1, 0], lanes = 8,
        panel = 32, prefetch = 1, fill, epilogue, overlap, parallel}}
    ```
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def EmitLoopsPass : Pass<"etymon-emit-loops", "::mlir::ModuleOp"> {
  let summary = "Write linalg on buffers as the loops that its schedule says";
  let description = [{
    A reduction's accumulators stay in registers from its fill to its epilogue.
    A loop that threads share gets the attribute `etymon.parallel`. Ops without
    `etymon.schedule` are left for upstream's scalar loops.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def LowerDotsPass : Pass<"etymon-lower-dots"> {
  let summary = "Sum products of narrow integers two or four at a time";
  let description = [{
    Lowers a `vector.contract` into `vector<Nxi32>` whose factors are widened
    from two `vector<Nx2xi16>`, or from an unsigned and a signed
    `vector<Nx4xi8>`. On x86 the first is `pmaddwd`, which LLVM joins with the
    sum into VNNI's `vpdpwssd` where the processor has that, and the second is
    VNNI's `vpdpbusd`. None saturates, so the sums are exact. Other processors
    get plain products. A sum of single products of i16 uses `pmaddwd` too.

    The high halves of products of i32, which a rescale needs, are computed for
    the even and the odd lanes apart.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"];
}

def OutlineTasksPass : Pass<"etymon-outline-tasks", "::mlir::ModuleOp"> {
  let summary = "Move each parallel loop into a function of its bounds";
}

def ApproximateMathPass : Pass<"etymon-approximate-math"> {
  let summary = "Expand elementary functions into vector arithmetic";
  let description = [{
    These are exp, log, pow, sin, cos, erf and tanh, and casts to and from bf16.
    Only erf and tanh are upstream's, whose other polynomials lose accuracy on
    large or tiny arguments. The reciprocal of an `rsqrt` becomes an exact
    `sqrt`, and a product with a reciprocal a division.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def FoldDescriptorsPass
    : Pass<"etymon-fold-descriptors", "::mlir::ModuleOp"> {
  let summary = "Fold the buffers that kernels are called with to pointers";
  let description = [{
    Works on the LLVM dialect, and is meant to run without tracking. All calls
    share the arena's descriptor and some offsets, so a tracked fold would give
    each call the origins of others. A call gets only those that no call
    has yet.
  }];
}

def TimeKernelsPass : Pass<"etymon-time-kernels", "::mlir::ModuleOp"> {
  let summary = "Put the profiler's probes around each call of a kernel";
  let description = [{
    Works on the LLVM dialect. The probes know a call by its site alone, and read
    the clock only while a run is profiled. So one object serves with profiling
    on and off, and for every program that has these kernels.
  }];
}

def LinkRuntimePass : Pass<"etymon-link-runtime", "::mlir::ModuleOp"> {
  let summary = "Add the entry points and the calls of the runtime";
  let description = [{
    Works on the LLVM dialect. Parallel calls go through the thread pool, each
    site is announced, and `etymon_main` and `etymon_prepare`, which take one
    array of pointers, become the only external symbols.
  }];
}

def EmitDebugInfoPass : Pass<"etymon-emit-debug-info", "::mlir::ModuleOp"> {
  let summary = "Describe each op's Python frames as inlined DWARF frames";
  let description = [{
    A debugger finds a line only in the line table, which has the innermost
    frame of each instruction's primary origin. With `stops`, every other line
    gets there too: `main` gets a `nop` for each frame of each origin, before
    the first call that does the origin's work. Only these have a column.
  }];
  let options = [
    Option<"stops", "stops", "bool", "false",
           "Give each line of the model an instruction to stop at">,
  ];
}
