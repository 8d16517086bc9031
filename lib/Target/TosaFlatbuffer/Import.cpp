//===- Import.cpp - Reading a TOSA flatbuffer -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphReader.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

/// The features of `Needs` that are refused where they are used.
static constexpr uint64_t kKnownFeatures = 0b111;

template <typename Root>
static FailureOr<const Root *> getVerifiedRoot(StringRef bytes,
                                               const Place &file) {
  constexpr unsigned kMaxTableDepth = 16;
  // What a larger file has beyond that is the data of its tensors.
  size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  size_t maxTables = size / sizeof(flatbuffers::soffset_t);
  flatbuffers::Verifier verifier(bytes.bytes_begin(), size, kMaxTableDepth,
                                 maxTables);
  if (!verifier.VerifyBuffer<Root>(GraphIdentifier()))
    return file.error() << "the TOSA flatbuffer is truncated or corrupt: its "
                        << bytes.size() << " bytes do not hold a whole graph";
  return flatbuffers::GetRoot<Root>(bytes.data());
}

static LogicalResult checkIdentifier(StringRef bytes, const Place &file) {
  if (bytes.empty())
    return file.error() << "the file is empty";
  StringRef identifier = bytes.substr(sizeof(flatbuffers::uoffset_t),
                                      flatbuffers::kFileIdentifierLength);
  if (identifier.size() < flatbuffers::kFileIdentifierLength)
    return file.error() << "the file is truncated, or not a TOSA flatbuffer: "
                        << "it has only " << bytes.size() << " bytes";
  if (identifier != GraphIdentifier())
    return file.error() << "the file is not a TOSA flatbuffer: its identifier "
                        << "is " << quote(identifier) << ", not 'TOSA'";
  return success();
}

static LogicalResult checkVersion(const Version &version, const Place &file) {
  int major = version.major_number(), minor = version.minor_number();
  // Before 1.0, a file left out the numbers that were its schema's defaults.
  if (major < 1) {
    InFlightDiagnostic error = file.unsupported();
    error << "the file is older than TOSA 1.0";
    if (minor >= 0)
      error << " (it says 0." << minor << ")";
    return error << "; write it again with a current tool";
  }
  if (major > 1 || minor < 0 || minor > 1)
    return file.unsupported() << "the file is of TOSA " << major << "." << minor
                              << ", but only 1.0 and 1.1 are read";
  return success();
}

/// The drafts of 1.0 and 1.1 from 2024 numbered the types differently: their
/// FP32 is today's FP16. They have no note of their writer, and no locations.
static bool mayBeEarlyDraft(const Graph &graph) {
  if (!graph.version()->is_draft() || graph.writer())
    return false;
  for (const Subgraph *region : toVector(graph.regions()))
    for (const BasicBlock *block : toVector(region->blocks()))
      if (llvm::any_of(toVector(block->operators()),
                       [](const Operator *op) { return op->location(); }))
        return false;
  return true;
}

/// Whether a graph that is valid today could not have been so in those drafts.
/// They used the numbers of INT8, FP32 and BF16 for types that few operators
/// take, had none above 14, and other widths for most of the rest.
static bool hasCurrentTypes(const Graph &graph) {
  auto isCurrent = [](const Tensor *tensor) {
    DType type = tensor->type();
    return llvm::is_contained({DType::INT8, DType::FP32, DType::BF16}, type) ||
           type > DType::FP6E3M2 ||
           (type >= DType::INT16 && type <= DType::FP16 &&
            toRef(tensor->data()).size() > sizeof(uint64_t));
  };
  for (const Subgraph *region : toVector(graph.regions()))
    for (const BasicBlock *block : toVector(region->blocks()))
      if (llvm::any_of(toVector(block->tensors()), isCurrent))
        return true;
  return false;
}

/// A file holds int32 where its model returns int64 that surely fits.
static void widenResults(func::FuncOp entry) {
  auto signature = entry->getAttrOfType<DictionaryAttr>(kSignatureAttr);
  auto outputs = signature ? signature.getAs<ArrayAttr>("outputs") : nullptr;
  if (!outputs)
    return;
  Operation *terminator = entry.front().getTerminator();
  OpBuilder b(terminator);
  for (auto [result, output] :
       llvm::zip(terminator->getOpOperands(), outputs)) {
    auto fields = dyn_cast<DictionaryAttr>(output);
    auto type = dyn_cast<RankedTensorType>(result.get().getType());
    if (fields && fields.get("dtype") == b.getStringAttr("int64") && type &&
        type.getElementType().isInteger(32) &&
        !llvm::is_contained(type.getShape(), 0))
      result.set(tosa::CastOp::create(b, dropValueMarks(result.get().getLoc()),
                                      type.clone(b.getI64Type()),
                                      result.get()));
  }
  entry.setType(b.getFunctionType(entry.getArgumentTypes(),
                                  terminator->getOperandTypes()));
}

/// Gives origins to the ops that stand for no operator of the file. Each was
/// made for one that does, and does a part of its work.
static void fillOrigins(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!isa<UnknownLoc>(op->getLoc()))
      return;
    if (auto variable = dyn_cast<tosa::VariableOp>(op)) {
      OriginInfo info;
      info.node = variable.getSymName();
      op->setLoc(Origin::get(op->getContext(), info).getLoc());
    } else if (isa<tosa::IdentityOp, tosa::VariableWriteOp>(op)) {
      op->setLoc(dropValueMarks(op->getOperand(0).getLoc()));
    } else if (isa<tosa::VariableReadOp>(op) && !op->use_empty()) {
      op->setLoc(dropValueMarks(op->user_begin()->getLoc()));
    }
  });
}

OwningOpRef<ModuleOp>
etymon::importTosa(MLIRContext *context, llvm::MemoryBufferRef flatbuffer,
                   std::optional<llvm::MemoryBufferRef> debugJson,
                   const TosaImportOptions &options) {
  context->loadDialect<func::FuncDialect, tosa::TosaDialect>();
  StringRef fileName = flatbuffer.getBufferIdentifier();
  Place file(FileLineColLoc::get(context, fileName, 0, 0));
  StringRef bytes = flatbuffer.getBuffer();
  if (failed(checkIdentifier(bytes, file)))
    return nullptr;
  std::unique_ptr<llvm::MemoryBuffer> aligned;
  if (!llvm::isAddrAligned(llvm::Align::Of<uint64_t>(), bytes.data())) {
    aligned = llvm::MemoryBuffer::getMemBufferCopy(bytes);
    bytes = aligned->getBuffer();
  }

  // Another version has another layout, and would be called corrupt.
  FailureOr<const Preamble *> preamble = getVerifiedRoot<Preamble>(bytes, file);
  if (failed(preamble) || failed(checkVersion(*(*preamble)->version(), file)))
    return nullptr;
  FailureOr<const Graph *> root = getVerifiedRoot<Graph>(bytes, file);
  if (failed(root))
    return nullptr;
  const Graph &graph = **root;
  if (graph.needs() && (graph.needs()->features() & ~kKnownFeatures)) {
    file.unsupported() << "the file needs features of a newer TOSA: 0x"
                       << llvm::utohexstr(graph.needs()->features());
    return nullptr;
  }

  bool isDoubtful = mayBeEarlyDraft(graph);
  int minor = graph.version()->minor_number();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  FailureOr<std::vector<ImportedOperator>> operators;
  {
    ScopedDiagnosticHandler hint(context, [&](Diagnostic &error) {
      if (isDoubtful && !isUnsupported(error))
        error << " (the file may follow a draft of 1." << minor
              << " from 2024, which numbered types differently)";
      return failure();
    });
    operators = readGraph(graph, llvm::arrayRefFromStringRef(bytes), *module,
                          file, options.skipsWeights);
  }
  if (failed(operators) || failed(verify(*module)))
    return nullptr;
  if (isDoubtful && !hasCurrentTypes(graph)) {
    file.unsupported()
        << "the file is of a draft of 1." << minor << ", and nothing in it "
        << "tells whether that is one from 2024, which numbered types "
           "differently; write it again with a current tool";
    return nullptr;
  }
  if (failed(attachImportedOrigins(*module, *operators, fileName, debugJson,
                                   options.isDebugJsonSure)))
    return nullptr;
  if (options.operators)
    for (const ImportedOperator &imported : *operators)
      options.operators->push_back(imported.op);
  fillOrigins(*module);
  module->walk(widenResults);
  return module;
}
