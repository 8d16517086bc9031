//===- Foreign.cpp - Functions that users write in MLIR -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Foreign.h"

#include "etymon/Codegen/Abi.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Reader.h"
#include "etymon/Snippet/Compiled.h"
#include "etymon/Snippet/Passes.h"
#include "etymon/Support/Dtypes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

/// Parses `text`, and runs `action` on its entry.
static Error withEntry(MLIRContext &context, StringRef text,
                       function_ref<LogicalResult(func::FuncOp)> action) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  auto module = readModule(
      context, llvm::MemoryBuffer::getMemBufferCopy(text, kForeignFile));
  if (!module)
    return module.takeError();
  if (Error error = checkWeights(**module, /*requireData=*/true))
    return error;
  return collectErrors(context, [&] {
    FailureOr<func::FuncOp> entry = findEntry(**module);
    return failed(entry) ? failure() : action(*entry);
  });
}

static LogicalResult describe(Type type, Location loc, ForeignValue &value) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  bool isInText = place && place.getFilename() == kForeignFile;
  value.line = isInText ? place.getLine() : 0;
  value.column = isInText ? place.getColumn() : 0;
  Type element = isa<RankedTensorType, MemRefType>(type)
                     ? getElementTypeOrSelf(type)
                     : type;
  if (!element.isIndex() && !Dtype::find(element))
    return emitError(loc) << "no Python value stands for " << element;
  if (auto memref = dyn_cast<MemRefType>(type)) {
    SmallVector<int64_t> strides;
    int64_t offset = 0;
    if (failed(memref.getStridesAndOffset(strides, offset)) ||
        (offset != 0 && ShapedType::isStatic(offset)) ||
        memref.getMemorySpace())
      return emitError(loc) << "cannot pass " << type
                            << ": a memref needs strides, no fixed offset and "
                               "the default memory space";
    type = MemRefType::get(
        memref.getShape(), element,
        memref.getLayout().isIdentity()
            ? nullptr
            : StridedLayoutAttr::get(type.getContext(), offset, strides));
  } else if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    type = tensor.dropEncoding();
  }
  llvm::raw_string_ostream(value.type) << type;
  return success();
}

/// The parser keeps no names, but an argument's location is where its name is.
static std::string findName(ArrayRef<StringRef> lines,
                            const ForeignValue &value) {
  if (value.line == 0 || value.line > lines.size())
    return "";
  StringRef rest = lines[value.line - 1].substr(value.column - 1);
  if (!rest.consume_front("%"))
    return "";
  return rest.take_until([](char c) { return c == ':' || llvm::isSpace(c); })
      .str();
}

/// Follows views and calls. Any use but a plain read counts as a write.
static bool mayWrite(BlockArgument memref) {
  llvm::SetVector<Value> aliases;
  aliases.insert(memref);
  auto onlyReads = [&](OpOperand &use) {
    Operation *op = use.getOwner();
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto callee = dyn_cast_if_present<func::FuncOp>(
          cast<CallOpInterface>(op).resolveCallable());
      if (!callee || callee.isExternal())
        return false;
      aliases.insert(callee.getArgument(use.getOperandNumber()));
      return true;
    }
    if (isa<ViewLikeOpInterface>(op)) {
      aliases.insert(op->getResult(0));
      return true;
    }
    if (auto tensor = dyn_cast<bufferization::ToTensorOp>(op))
      return !tensor.getWritable();
    if (auto styled = dyn_cast<DestinationStyleOpInterface>(op))
      return !styled.isDpsInit(&use);
    return isa<memref::DimOp>(op) ||
           (hasEffect<MemoryEffects::Read>(op, use.get()) &&
            !hasEffect<MemoryEffects::Write>(op, use.get()));
  };
  for (size_t next = 0; next < aliases.size();)
    if (!llvm::all_of(aliases[next++].getUses(), onlyReads))
      return true;
  return false;
}

static bool isForCodegen(func::FuncOp entry) {
  auto isStored = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return isa<tosa::shapeType>(type) ||
           (tensor && tensor.hasStaticShape() && tensor.getNumElements() &&
            getStorageType(tensor.getElementType()));
  };
  WalkResult result = entry->getParentOp()->walk([&](Operation *op) {
    return WalkResult(success(
        isa<ModuleOp, func::FuncOp, func::CallOp, func::ReturnOp, tosa::TosaOp>(
            op) &&
        llvm::all_of(op->getResultTypes(), isStored)));
  });
  return !result.wasInterrupted() && entry.getNumResults() &&
         llvm::all_of(entry.getArgumentTypes(), isStored);
}

Expected<ForeignFunction> ForeignFunction::read(StringRef text) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  ForeignFunction function;
  SmallVector<StringRef> lines;
  text.split(lines, '\n');
  Error error = withEntry(context, text, [&](func::FuncOp entry) {
    for (BlockArgument argument : entry.getArguments()) {
      ForeignValue &value = function.arguments.emplace_back();
      if (failed(describe(argument.getType(), argument.getLoc(), value)))
        return failure();
      value.name = findName(lines, value);
      value.isWritten =
          isa<MemRefType>(argument.getType()) && mayWrite(argument);
    }
    for (Type type : entry.getResultTypes())
      if (failed(
              describe(type, entry.getLoc(), function.results.emplace_back())))
        return failure();
    function.isKernel = isForCodegen(entry);
    return success();
  });
  if (error)
    return error;
  return function;
}

/// Lowers `module` so that its temporary tensors are freed as it runs. Upstream
/// cannot do that for loops of `cf`, and would copy a memref that is returned.
static LogicalResult lowerFreeing(ModuleOp module, bool checks) {
  OwningOpRef<ModuleOp> copy = module.clone();
  bool hasTensors = false, returnsMemRef = false;
  copy->walk([&](Operation *op) {
    hasTensors |= llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    if (auto function = dyn_cast<func::FuncOp>(op))
      returnsMemRef |= llvm::any_of(function.getResultTypes(),
                                    llvm::IsaPred<BaseMemRefType>);
    if (isa<memref::AllocOp, memref::DeallocOp>(op))
      op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
                  UnitAttr::get(op->getContext()));
  });
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  PassManager pm(module->getName());
  buildCorePipeline(pm, checks, /*frees=*/true);
  if (!hasTensors || returnsMemRef || failed(pm.run(*copy)))
    return failure();
  module.getBodyRegion().takeBody(copy->getBodyRegion());
  return success();
}

static LogicalResult lower(func::FuncOp entry, bool checks) {
  auto module = entry->getParentOfType<ModuleOp>();
  Builder b(module);
  // A tensor is a value, so the caller's array must not become a scratch pad.
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (isa<TensorType>(type))
      entry.setArgAttr(index, "bufferization.writable", b.getBoolAttr(false));
  // The C library has functions with names such as "exp" and "free".
  SymbolTable symbols(module);
  for (auto function : module.getOps<func::FuncOp>()) {
    std::string name = function == entry
                           ? kForeignEntry.str()
                           : ("foreign." + function.getName()).str();
    if (!function.isExternal() && failed(symbols.rename(function, name)))
      return function.emitError("cannot rename the function");
  }

  PassManager pm(module->getName());
  buildCorePipeline(pm, checks, /*frees=*/false);
  if (failed(lowerFreeing(module, checks)) && failed(pm.run(module)))
    return failure();
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (op == module || isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
      return success();
    // A cast that is left only points at another op that is.
    if (isa<UnrealizedConversionCastOp>(op))
      return success();
    return op->emitError() << "cannot run '" << op->getName()
                           << "': the JIT does not have it";
  });
  return failure(result.wasInterrupted());
}

Error etymon::linkForeign(ModuleOp module, StringRef text, bool checks) {
  return withEntry(*module.getContext(), text, [&](func::FuncOp entry) {
    auto foreign = entry->getParentOfType<ModuleOp>();
    if (failed(lower(entry, checks)))
      return failure();
    SymbolTable symbols(module);
    for (Operation &op : llvm::make_early_inc_range(foreign.getOps())) {
      auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
      if (function && !function.isExternal())
        function.setLinkage(LLVM::Linkage::Internal);
      if (Operation *twin =
              function ? symbols.lookup(function.getName()) : nullptr)
        symbols.erase(twin);
      op.moveBefore(module.getBody(), module.getBody()->end());
    }
    return success();
  });
}
