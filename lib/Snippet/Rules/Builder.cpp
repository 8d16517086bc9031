//===- Builder.cpp - Blocks, words and checks of a snippet ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

py::Builder::Builder(func::FuncOp function, SymbolTable &symbols, Notes &notes)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      i64(getI64Type()), f64(getF64Type()),
      pointer(getType<LLVM::LLVMPointerType>()), notes(notes),
      function(function), symbols(symbols) {
  Block *first = function.addEntryBlock();
  enter(first);
  Block *body = addBlock();
  jump(body);
  enter(body);
  words = first->getArgument(0);
  depth = first->getNumArguments() > 1 ? first->getArgument(1) : integer(0);
}

Value py::Builder::inPrologue(function_ref<Value()> write) {
  InsertionGuard guard(*this);
  setInsertionPoint(function.front().getTerminator());
  return write();
}

Value py::Builder::constant(TypedAttr value) {
  auto [known, isNew] = constants.try_emplace(value);
  if (isNew)
    known->second = inPrologue([&] { return make<arith::ConstantOp>(value); });
  return known->second;
}

Value py::Builder::zero(Type type) {
  if (type != pointer)
    return constant(getZeroAttr(type));
  if (!null)
    null = inPrologue([&] { return make<LLVM::ZeroOp>(pointer); });
  return null;
}

Value py::Builder::increment(Value index) {
  return make<arith::AddIOp>(index, integer(1),
                             arith::IntegerOverflowFlags::nsw);
}

Value py::Builder::product(ValueRange factors) {
  Value result = integer(1);
  for (Value factor : factors)
    result = mul(result, factor);
  return result;
}

Value py::Builder::compare(Int predicate, Word left, Word right) {
  return make<arith::CmpIOp>(predicate, get(left), get(right));
}

Value py::Builder::compare(Float predicate, Value left, Value right) {
  return make<arith::CmpFOp>(predicate, left, right);
}

Value py::Builder::select(Value condition, Word yes, Word no) {
  return make<arith::SelectOp>(condition, get(yes), get(no));
}

Value py::Builder::toWord(Value pointer) {
  return cast<LLVM::PtrToIntOp>(pointer, i64);
}

Value py::Builder::toPointer(Value word) {
  return make<LLVM::IntToPtrOp>(pointer, word);
}

Value py::Builder::slot(Type type, int64_t count) {
  return inPrologue(
      [&] { return make<LLVM::AllocaOp>(pointer, type, integer(count)); });
}

Value py::Builder::zeroedSlot(Type type) {
  return inPrologue([&] {
    Value address = slot(type);
    store(zero(type), address);
    return address;
  });
}

Value py::Builder::spill(ValueRange values) {
  Value base = slot(i64, int64_t(values.size()) + 1);
  for (auto [index, value] : llvm::enumerate(values))
    store(value, offset(base, int64_t(index)));
  return base;
}

Value py::Builder::offset(Value base, Word index, Type type) {
  if (!index.value && !index.number)
    return base;
  return make<LLVM::GEPOp>(pointer, type ? type : i64, base,
                           ValueRange(get(index)));
}

ArrayAttr py::Builder::getAliasTags(Memory kind) {
  if (kind == Memory::Any)
    return {};
  auto root = getAttr<LLVM::TBAARootAttr>(getStringAttr("snippet"));
  auto type = getAttr<LLVM::TBAATypeDescriptorAttr>(
      std::to_string(int(kind)), LLVM::TBAAMemberAttr::get(root, 0));
  return getArrayAttr(LLVM::TBAATagAttr::get(type, type, 0));
}

// A field of a structured array may lie at any address.

Value py::Builder::load(Type type, Value address, Memory kind) {
  auto op = LLVM::LoadOp::create(*this, type, address,
                                 /*alignment=*/kind == Memory::Element);
  op.setTbaaAttr(getAliasTags(kind));
  return op;
}

void py::Builder::store(Word value, Value address, Memory kind) {
  LLVM::StoreOp::create(*this, get(value), address,
                        /*alignment=*/kind == Memory::Element)
      .setTbaaAttr(getAliasTags(kind));
}

Value py::Builder::loadWord(int64_t index, Type type, int64_t byte) {
  byte += 8 * index;
  auto [known, isNew] = loadedWords.try_emplace({byte, type});
  if (isNew)
    known->second = inPrologue(
        [&] { return load(type, offset(words, byte, getI8Type())); });
  return known->second;
}

Value py::Builder::call(StringRef name, ValueRange operands, Type result) {
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    OpBuilder detached(getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(result ? result
                                           : getType<LLVM::LLVMVoidType>(),
                                    llvm::to_vector(operands.getTypes())));
    if (name == runtime::kAllocate || name == runtime::kMakeList)
      callee.setResultAttr(0, LLVM::LLVMDialect::getNoAliasAttrName(),
                           getUnitAttr());
    symbols.insert(callee);
  }
  auto made = LLVM::CallOp::create(*this, callee, operands);
  return result ? made.getResult() : Value();
}

Block *py::Builder::addBlock() { return &function.getBody().emplaceBlock(); }

void py::Builder::jump(Block *target, ValueRange operands) {
  cf::BranchOp::create(*this, target, operands);
}

Block *py::Builder::branch(Value condition) {
  Block *yes = addBlock(), *no = addBlock();
  cf::CondBranchOp::create(*this, condition, yes, no);
  enter(yes);
  return no;
}

void py::Builder::when(Value condition, function_ref<void()> body) {
  Block *after = branch(condition);
  body();
  jump(after);
  enter(after);
}

void py::Builder::loop(Word count, function_ref<void(Value)> body) {
  isLong = true;
  Block *head = addBlock();
  Value index = head->addArgument(i64, getLoc());
  jump(head, integer(0));
  enter(head);
  Block *done = branch(compare(Int::slt, index, count));
  body(index);
  jump(head, increment(index));
  enter(done);
}

void py::Builder::loops(ValueRange shape, function_ref<void(ValueRange)> body) {
  if (shape.empty())
    return body({});
  loops(shape.drop_back(), [&](ValueRange outer) {
    loop(shape.back(), [&](Value index) {
      SmallVector<Value> positions(outer);
      positions.push_back(index);
      body(positions);
    });
  });
}

int64_t py::Builder::getSite(StringRef exception, const Twine &message) {
  auto place = getLoc()->findInstanceOf<FileLineColLoc>();
  auto unit = function->getAttrOfType<IntegerAttr>("py.unit");
  auto name = function->getAttrOfType<StringAttr>("py.name");
  Attribute site =
      getArrayAttr({unit ? unit : getI64IntegerAttr(0),
                    getI64IntegerAttr(place ? place.getLine() : 0),
                    getI64IntegerAttr(place ? place.getColumn() : 0),
                    name ? name : getStringAttr("<snippet>"),
                    getStringAttr(exception), getStringAttr(message)});
  return Notes::number(notes.sites, site) + 1;
}

void py::Builder::require(Value ok, StringRef exception, const Twine &message,
                          ValueRange shown) {
  int64_t site = getSite(exception, message);
  makeFailing<snippet::CheckOp>(site, ok, shown.empty() ? integer(0) : shown[0],
                                shown.size() < 2 ? integer(0) : shown[1], site);
}

void py::Builder::failUnless(Value ok) {
  // Code that the user did not write has no line in a traceback.
  makeFailing<snippet::FailOp>(0, ok,
                               isa<UnknownLoc>(getLoc()) ? 0 : getSite());
}

Value py::Builder::failOnZero(Value result) {
  failUnless(compare(Int::ne, toWord(result), 0));
  return result;
}

void py::Builder::poll(Word work, bool unlocks) {
  makeFailing<snippet::PollOp>(0, get(work), getSite(), unlocks);
}

void py::Builder::warnIf(Value condition, StringRef setting,
                         const Twine &message) {
  if (!warning)
    warning = zeroedSlot(i64);
  store(select(condition, getSite(setting, message), load(i64, warning)),
        warning);
}

void py::Builder::passOnWarning() {
  if (!warning)
    return;
  Value word = offset(words, runtime::kWarningWord);
  store(max(load(i64, word), load(i64, warning)), word);
}

void py::Builder::finish() {
  for (Block &block : function.getBody()) {
    enter(&block);
    if (!block.mightHaveTerminator())
      LLVM::UnreachableOp::create(*this);
  }
  IRRewriter rewriter(getContext());
  (void)eraseUnreachableBlocks(rewriter, function->getRegions());
}

py::Builder::Mark py::Builder::getMark() {
  Block *block = getInsertionBlock();
  return {block, &function.back(), block->empty() ? nullptr : &block->back()};
}

void py::Builder::rewind(Mark mark) {
  auto blocks = llvm::make_range(std::next(mark.lastBlock->getIterator()),
                                 function.end());
  for (Block &block : blocks)
    block.dropAllReferences();
  while (!mark.block->empty() && &mark.block->back() != mark.lastOp)
    mark.block->back().erase();
  function.getBlocks().erase(blocks.begin(), blocks.end());
  enter(mark.block);
}
