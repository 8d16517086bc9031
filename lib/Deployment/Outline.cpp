//===- Outline.cpp - A whole deployment as one module ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The outline has one function, with an opaque op for each call. The op of a
// partition holds its TOSA, without weights, or else the nodes that it took:
//
//   %0 = "opaque.quantized_decomposed.quantize_per_tensor.default"(%arg0)
//   %1 = "opaque.executorch.partition"(%0) ({
//   ^bb0(%input: tensor<1x3x8x8xi8>):
//     %2 = tosa.transpose %input ...
//   }) {backend = "EthosUBackend", number = 0}
//
// So whatever can query a program can query a deployment.

#include "Artifacts.h"
#include "Borders.h"
#include "Origins.h"
#include "Reasons.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Dtypes.h"
#include "etymon/Support/Opaque.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::deploy;
using llvm::Error;
using llvm::Expected;

namespace etymon::deploy {
class OutlineBuilder {
public:
  OutlineBuilder(MLIRContext &context, Deployment &deployment)
      : b(&context), deployment(deployment), method(deployment.method) {}

  Expected<OwningOpRef<ModuleOp>> build(const DeploymentOptions &options);
  /// Gives the steps the indices of their ops in `listed`.
  void number(ArrayRef<Operation *> listed);

private:
  Error readFiles(const DeploymentOptions &options);
  SmallVector<Type> getTypes(ArrayRef<int32_t> tensors);
  SmallVector<Value> getValues(ArrayRef<int32_t> tensors);
  Operation *addCall(Step &step, StringRef name, Location loc);
  void addKernel(Step &step);
  void addPartition(Step &step, std::optional<ImportedTosa> &tosa);
  void blameBorders();

  OpBuilder b;
  Deployment &deployment;
  const PteMethod &method;
  std::optional<EtRecord> record;
  Reasons reasons;
  std::vector<std::optional<ImportedTosa>> partitions;
  int64_t numPartitions = 0;

  DenseMap<int32_t, Value> values;
  /// The op of each step, and those that it causes.
  SmallVector<Operation *> ops;
  SmallVector<SmallVector<Operation *>> caused;
};
} // namespace etymon::deploy

Error OutlineBuilder::readFiles(const DeploymentOptions &options) {
  if (options.record) {
    const EtRecordParts &parts = *options.record;
    if (Error error =
            EtRecord::read(*b.getContext(), parts, method).moveInto(record))
      return llvm::createStringError("cannot use the ETRecord '" + parts.path +
                                     "': " + toString(std::move(error)));
  }
  std::optional<ExportRecord> hooked;
  if (!options.artifacts.empty())
    if (Error error = ExportRecord::read(options.artifacts).moveInto(hooked))
      return error;
  if (Error error = findTosa(*b.getContext(), deployment, options.artifacts,
                             record ? &*record : nullptr,
                             hooked ? &*hooked : nullptr, deployment.warnings)
                        .moveInto(partitions))
    return error;
  if (options.artifacts.empty())
    return Error::success();
  return Reasons::read(options.artifacts, getSpecification(method),
                       hooked ? &*hooked : nullptr)
      .moveInto(reasons);
}

SmallVector<Type> OutlineBuilder::getTypes(ArrayRef<int32_t> tensors) {
  return llvm::map_to_vector(tensors, [&](int32_t number) -> Type {
    const PteTensor &tensor = method.tensors.at(number);
    const Dtype *dtype = Dtype::find(tensor.dtype);
    return RankedTensorType::get(
        tensor.shape, dtype ? dtype->getType(b.getContext()) : b.getI8Type());
  });
}

/// Constants and buffers have no op, and are left out.
SmallVector<Value> OutlineBuilder::getValues(ArrayRef<int32_t> tensors) {
  SmallVector<Value> found;
  for (int32_t number : tensors)
    if (Value value =
            values.lookup(method.tensors.at(number).base.value_or(number)))
      found.push_back(value);
  return found;
}

Operation *OutlineBuilder::addCall(Step &step, StringRef name, Location loc) {
  const PteCall &call = step.call;
  OperationState state(loc, getOpaqueName(b.getContext(), name));
  state.addOperands(getValues(call.getInputs()));
  state.addTypes(getTypes(call.getOutputs()));
  if (call.delegate)
    state.addRegion();
  Operation *op = ops.emplace_back(b.create(state));
  for (int32_t input : call.getInputs())
    step.inputBytes +=
        getValues(input).empty() ? 0 : method.tensors.at(input).bytes;
  for (auto [output, result] : llvm::zip(call.getOutputs(), op->getResults())) {
    step.outputBytes += method.tensors.at(output).bytes;
    values[output] = result;
  }
  return op;
}

void OutlineBuilder::addKernel(Step &step) {
  std::string &target = step.call.target;
  const EdgeNode *node = record ? record->getNode(step.call) : nullptr;
  if (node && getOperatorName(node->target) == getOperatorName(target) &&
      !isConversion(target))
    target = node->target;
  if (!isConversion(target))
    step.reason = reasons.find(node ? node->name : "", target);
  addCall(step, target,
          node ? node->origin.getLoc() : Location(b.getUnknownLoc()));
}

void OutlineBuilder::addPartition(Step &step,
                                  std::optional<ImportedTosa> &tosa) {
  PteCall &call = step.call;
  if (tosa)
    call.numInputs = std::min<size_t>(tosa->getEntry().getNumArguments(),
                                      call.tensors.size());
  Operation *op = addCall(step, "executorch.partition", b.getUnknownLoc());
  op->setAttr("backend",
              b.getStringAttr(method.delegates[*call.delegate].backend));
  op->setAttr("number", b.getI64IntegerAttr(numPartitions++));
  SmallVector<const EdgeNode *> nodes;
  if (record) {
    nodes = record->getNodes(call);
    step.numNodes = record->countNodes(call);
  }

  Region &body = op->getRegion(0);
  auto addNodes = [&](OpBuilder inside, ArrayRef<const EdgeNode *> left) {
    for (const EdgeNode *node : left)
      if (!isConversion(node->target))
        inside.create({node->origin.getLoc(),
                       getOpaqueName(b.getContext(), node->target)});
  };
  if (!tosa)
    return addNodes(OpBuilder::atBlockEnd(&body.emplaceBlock()), nodes);
  // Variables stand before the function.
  func::FuncOp entry = tosa->getEntry();
  body.takeBody(entry.getBody());
  entry.erase();
  body.front().getOperations().splice(body.front().begin(),
                                      tosa->module->getBody()->getOperations());
  step.tosa = std::move(tosa->source);
  step.operators = std::move(tosa->operators);

  adoptNeighbours(step.operators);
  addNodes(OpBuilder::atBlockTerminator(&body.front()),
           placeNodes(step.operators, nodes));
  inferLines(step.operators);
}

/// A conversion has no line of its own, so it gets that of the op that needs
/// it.
void OutlineBuilder::blameBorders() {
  DenseSet<Operation *> taken;
  caused.resize(ops.size());
  for (auto [step, op, work] : llvm::zip(deployment.steps, ops, caused)) {
    if (step.call.delegate || isConversion(step.call.target))
      continue;
    work = findBorderWork(op, taken);
    for (Operation *each : work)
      if (isOpaque(each) && getPrimaryOrigin(op->getLoc()))
        each->setLoc(op->getLoc());
  }
}

Expected<OwningOpRef<ModuleOp>>
OutlineBuilder::build(const DeploymentOptions &options) {
  b.getContext()->loadDialect<func::FuncDialect>();
  if (Error error = readFiles(options))
    return error;
  deployment.isExplained = reasons.isRecorded();

  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getUnknownLoc());
  b.setInsertionPointToEnd(module->getBody());
  auto function =
      func::FuncOp::create(b, b.getUnknownLoc(), method.name,
                           b.getFunctionType(getTypes(method.inputs), {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [input, argument] :
       llvm::zip(method.inputs, function.getArguments()))
    values[input] = argument;
  for (auto [step, tosa] : llvm::zip(deployment.steps, partitions)) {
    if (step.call.delegate)
      addPartition(step, tosa);
    else
      addKernel(step);
  }
  func::ReturnOp::create(b, b.getUnknownLoc(), getValues(method.outputs));
  blameBorders();
  partitions.clear();
  return module;
}

void OutlineBuilder::number(ArrayRef<Operation *> listed) {
  DenseMap<Operation *, size_t> indices;
  for (auto [index, op] : llvm::enumerate(listed))
    indices[op] = index;
  for (auto [at, step] : llvm::enumerate(deployment.steps)) {
    step.op = indices.at(ops[at]);
    step.end = at + 1 < ops.size() ? indices.at(ops[at + 1]) : listed.size();
    for (Operation *op : caused[at])
      step.caused.push_back(indices.at(op));
    llvm::sort(step.caused);
  }
}

Error Deployment::makeOutline(const DeploymentOptions &options) {
  for (const PteCall &call : method.calls)
    steps.push_back({call});
  std::optional<OutlineBuilder> builder;
  auto build = [&](MLIRContext &context) {
    Expected<OwningOpRef<ModuleOp>> module =
        builder.emplace(context, *this).build(options);
    // What it holds must not outlive the context.
    if (!module)
      builder.reset();
    return module;
  };
  if (Error error =
          Program::build(build, "a deployment does not run as a whole; "
                                "each of its partitions is a program")
              .moveInto(outline))
    return error;
  builder->number(outline->getOps());
  return Error::success();
}
