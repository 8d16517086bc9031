//===- TimePasses.cpp - Time a pipeline on a generated graph --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Takes one measurement for tracking.py, so that each has a process of its own.

#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Provenance/Origin.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Timer.h"

#include <random>
#include <sys/resource.h>

using namespace mlir;
namespace cl = llvm::cl;

namespace {
enum class Shape : uint8_t { Graph, Clamps, Sums };
} // namespace

static cl::opt<Shape> shape(
    "shape", cl::Required,
    cl::values(clEnumValN(Shape::Graph, "graph", "Ops of which a third can go"),
               clEnumValN(Shape::Clamps, "clamps", "Clamps that become one"),
               clEnumValN(Shape::Sums, "sums",
                          "Sums with zero that fold away")));
static cl::opt<unsigned> numOps("ops", cl::Required);
static cl::opt<std::string> pipeline("pipeline", cl::Required);
static cl::opt<bool> track("track");

namespace {
/// Builds one function, with an origin like a captured one for each node.
class GraphBuilder {
public:
  explicit GraphBuilder(ModuleOp module)
      : b(module.getLoc(), module.getBodyRegion()),
        type(RankedTensorType::get({8, 8}, b.getF32Type())) {
    auto function =
        func::FuncOp::create(b, "main", b.getFunctionType(type, type));
    b.setInsertionPointToStart(function.addEntryBlock());
    startNode();
    zero = tosa::ConstOp::create(b, type, DenseElementsAttr::get(type, 0.0F));
    Value value = make<tosa::ExpOp>(function.getArgument(0));
    for (Value earlier = value; count < numOps;) {
      startNode();
      if (shape == Shape::Clamps)
        value = makeClamp(value);
      else if (shape == Shape::Sums)
        value = make<tosa::AddOp>(value, zero);
      else
        earlier = std::exchange(value, makeNode(value, earlier));
    }
    func::ReturnOp::create(b, value);
  }

private:
  void startNode() {
    std::string name = "node_" + std::to_string(count);
    etymon::OriginInfo info;
    info.kind = etymon::OriginKind::Fx;
    info.graph = "main";
    info.node = name;
    info.target = "aten.node.default";
    info.frames = {{"net.py", 9, "forward", "x = block(x)"},
                   {"net.py", 20 + count % 100, "block", "x = node(x)"}};
    b.setLoc(etymon::Origin::get(b.getContext(), info).getLoc());
  }

  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    ++count;
    return Op::create(b, type, arguments...);
  }

  Value makeClamp(Value value) {
    return make<tosa::ClampOp>(value, b.getF32FloatAttr(0),
                               b.getF32FloatAttr(6));
  }

  Value makeNode(Value value, Value earlier) {
    auto transpose = [&](Value input) {
      return make<tosa::TransposeOp>(input, b.getDenseI32ArrayAttr({1, 0}));
    };
    switch (random() % 10) {
    case 0: {
      Value first = make<tosa::AbsOp>(value);
      startNode();
      return make<tosa::SubOp>(first, make<tosa::AbsOp>(value));
    }
    case 1:
      return make<tosa::AddOp>(value, zero);
    case 2: {
      Value there = transpose(value);
      startNode();
      return transpose(there);
    }
    case 3:
      make<tosa::SinOp>(value);
      startNode();
      return make<tosa::TanhOp>(value);
    case 4:
      return makeClamp(value);
    case 5:
    case 6:
      return make<tosa::ExpOp>(make<tosa::SubOp>(value, earlier));
    default:
      return make<tosa::AddOp>(value, earlier);
    }
  }

  ImplicitLocOpBuilder b;
  RankedTensorType type;
  Value zero;
  unsigned count = 0;
  std::mt19937 random{numOps};
};
} // namespace

int main(int argc, char **argv) {
  cl::ParseCommandLineOptions(argc, argv);
  registerAllPasses();
  DialectRegistry registry;
  etymon::registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<func::FuncDialect, tosa::TosaDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  GraphBuilder graph(*module);

  PassManager pm(&context, ModuleOp::getOperationName());
  if (failed(parsePassPipeline("func.func(" + pipeline + ")", pm)))
    return 1;
  if (track)
    etymon::enableTracking(pm);
  // A run on an empty module loads the dialects and sets up the passes.
  OwningOpRef<ModuleOp> empty = ModuleOp::create(module->getLoc());
  if (failed(pm.run(*empty)))
    return 1;

  double start = llvm::TimeRecord::getCurrentTime().getProcessTime();
  if (failed(pm.run(*module)))
    return 1;
  double seconds = llvm::TimeRecord::getCurrentTime().getProcessTime() - start;
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  llvm::outs() << seconds << ' ' << usage.ru_maxrss << '\n';
  return 0;
}
