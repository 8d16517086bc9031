//===- Conformance.cpp - What TOSA 1.0 can hold ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Tosa/Conformance.h"
#include "Attributes.h"
#include "Elements.h"
#include "Prepare.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Opaque.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

FailureOr<func::FuncOp> wire::keepEntry(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  auto entry = module.lookupSymbol<func::FuncOp>("main");
  if (!entry) {
    auto visible = llvm::filter_to_vector(
        functions, [](func::FuncOp function) { return function.isPublic(); });
    if (visible.size() != 1)
      return emitError(module.getLoc())
             << "a TOSA file holds one function, but the module has no 'main' "
             << "and " << visible.size() << " public ones";
    entry = visible.front();
  }
  if (!entry.getBody().hasOneBlock())
    return emitUnsupported(getSourceLocation(entry.getLoc()))
           << "function '" << entry.getName() << "' has "
           << entry.getBody().getBlocks().size() << " blocks instead of one";
  for (func::FuncOp function : functions)
    if (function != entry)
      function.erase();
  return entry;
}

/// Returns why a file cannot hold a value of `type`, or nothing.
static StringRef findObstacle(Type type) {
  if (isa<tosa::shapeType>(type))
    return "";
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return "it is not a tensor";
  if (tensor.getElementType().isSignlessInteger(64))
    return "TOSA 1.0 has no int64; ask for it to be narrowed to int32 "
           "(--narrow-int64), if the values fit";
  if (getDType(tensor.getElementType()) == DType::UNKNOWN)
    return "TOSA 1.0 has no such element type";
  if (!tensor.hasStaticShape())
    return "TOSA 1.0 has only static shapes";
  if (tensor.getRank() > kMaxRank)
    return "its rank is above 32";
  uint64_t count = 1;
  for (int64_t size : tensor.getShape()) {
    if (size == 0 || !llvm::isInt<32>(size))
      return "each size must be from 1 to 2^31 - 1";
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  }
  return count > kMaxElements ? "it has more than 2^40 elements" : "";
}

static LogicalResult checkTypes(TypeRange types, const Twine &owner,
                                Location loc) {
  for (Type type : types)
    if (StringRef obstacle = findObstacle(type); !obstacle.empty())
      return emitUnsupported(getSourceLocation(loc))
             << "cannot export " << type << " in " << owner << ": " << obstacle;
  return success();
}

static LogicalResult checkOp(Operation *op) {
  // A module in a module is refused before its functions are met.
  if (!op->getParentOp() ||
      isa<func::FuncOp, func::ReturnOp, tosa::YieldOp>(op))
    return success();
  Location loc = getSourceLocation(op->getLoc());
  Opcode id = getOpcode(op);
  if (id == Opcode::UNKNOWN || id > Opcode::CONST_SHAPE)
    return emitUnsupported(loc)
           << "cannot export '" << getOpName(op) << "': "
           << (isOpaque(op) ? getOpaqueReason(op)
                            : "TOSA 1.0 has no such operator");
  std::string owner = ("'" + op->getName().getStringRef() + "'").str();
  if (auto variable = dyn_cast<tosa::VariableOp>(op))
    return checkTypes(tosa::getVariableType(variable), owner, loc);
  if (isa<ModuleOp>(op->getParentOp()))
    return emitUnsupported(loc)
           << "cannot export " << owner << " outside a function";
  unsigned depth = 0;
  for (Operation *outer = op; !isa<func::FuncOp>(outer);
       outer = outer->getParentOp())
    depth += outer->getNumRegions() > 0;
  if (depth > kMaxRegionDepth)
    return emitUnsupported(loc)
           << "regions are nested more than " << kMaxRegionDepth << " deep";
  for (Region &region : op->getRegions())
    if (failed(checkTypes(region.getArgumentTypes(), owner, loc)))
      return failure();
  return success(succeeded(checkTypes(op->getOperandTypes(), owner, loc)) &&
                 succeeded(checkTypes(op->getResultTypes(), owner, loc)));
}

LogicalResult wire::checkRepresentable(ModuleOp module) {
  // A constant or an input seldom has a line, so its users are asked first.
  SmallVector<Operation *> constants;
  WalkResult result = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<tosa::ConstOp>(op))
      return WalkResult(checkOp(op));
    constants.push_back(op);
    return WalkResult::advance();
  });
  if (result.wasInterrupted() || llvm::any_of(constants, [](Operation *op) {
        return failed(checkOp(op));
      }))
    return failure();
  func::FuncOp entry = *module.getOps<func::FuncOp>().begin();
  if (llvm::any_of(entry.getArgumentTypes(), tosa::isa_tosa_shape_type))
    return emitUnsupported(getSourceLocation(entry.getLoc()))
           << "cannot export a function that takes a shape";
  return checkTypes(entry.getArgumentTypes(), "the function's inputs",
                    entry.getLoc());
}

namespace {
struct Violation {
  Location loc;
  std::string message;
};
} // namespace

static std::optional<Violation> findViolation(ModuleOp module,
                                              tosa::Level level) {
  tosa::TosaAttachTargetOptions target;
  target.specificationVersion = tosa::SpecificationVersion::V_1_0;
  target.level = level;
  target.profiles = {"pro_int", "pro_fp"};
  target.extensions = {"int16",       "int4",         "bf16",     "fp8e4m3",
                       "fp8e5m2",     "fft",          "variable", "controlflow",
                       "doubleround", "inexactround", "dynamic"};
  PassManager pm(module->getName());
  pm.addPass(tosa::createTosaAttachTarget(target));

  std::optional<Violation> first;
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &error) {
    if (!first && error.getSeverity() == DiagnosticSeverity::Error)
      first = {getSourceLocation(error.getLocation()),
               StringRef(error.str()).trim().str()};
  });
  if (succeeded(pm.run(module)) && succeeded(validateStrictly(module)))
    return std::nullopt;
  return first.value_or(Violation{module.getLoc(), "validation failed"});
}

LogicalResult wire::validate(ModuleOp module) {
  if (auto unlisted = findUnlistedVariables(module); !unlisted.empty())
    emitWarning(getSourceLocation(unlisted.front().getLoc()))
        << "the variable '" << unlisted.front().getSymName() << "' is of "
        << unlisted.front().getType()
        << ", and TOSA 1.0 lists only i8, f16 and f32 for variables; some "
           "tools may refuse the file";
  std::optional<Violation> atLevel = findViolation(module, tosa::Level::eightK);
  if (!atLevel)
    return success();
  if (std::optional<Violation> always =
          findViolation(module, tosa::Level::none))
    return emitUnsupported(always->loc)
           << "cannot export as TOSA 1.0: " << always->message;
  emitWarning(atLevel->loc) << "the file is beyond TOSA's level 8K, which most "
                            << "tools assume: " << atLevel->message;
  return success();
}
