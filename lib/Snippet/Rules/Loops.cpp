//===- Loops.cpp - The steps of a for loop --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A loop is a record of what it goes through, and of the address of its state.
// For an object, those are its iterator and the slot of the latest item.

#include "Rules.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// An innermost loop is not interrupted within this many rounds, so that it can
/// be vectorised.
static constexpr int64_t kStrip = 1 << 20;

namespace {
struct State {
  enum Field : uint8_t { Index, Limit, Stop, Count };

  Value get(Field field) const {
    return b.load(b.i64, b.offset(address, field));
  }
  void set(Field field, Value value) const {
    b.store(value, b.offset(address, field));
  }

  Emitter &b;
  Value address;
};
} // namespace

bool py::isCounted(Type loop) {
  return !anyWithin(loop, llvm::IsaPred<ListType>) &&
         !isa<ObjectType>(cast<RecordType>(loop).getItems()[0]);
}

/// The index of such a loop is its item.
static bool isPlainRange(const Val &iterable) {
  return iterable.isRecord("range") && iterable.unpack()[2].getInt() == 1;
}

static void startStrips(Emitter &b, const State &state, Value first,
                        Value stop) {
  Value resume = b.slot(b.i64);
  b.store(first, resume);
  Block *strip = b.strips[state.address] = b.addBlock();
  b.jump(strip);
  b.enter(strip);
  // LLVM loses the lower bound in the outer loop, and would allow for negative
  // indices. It also drops a `max` that restates the bound, unless the value is
  // opaque to it.
  Value start = b.max(
      b.make<LLVM::LoadOp>(b.i64, resume, /*alignment=*/0, /*isVolatile=*/true),
      first);
  Value limit = b.min(b.add(b.min(start, INT64_MAX - kStrip), kStrip), stop);
  state.set(State::Index, start);
  state.set(State::Limit, limit);
  b.store(limit, resume);
}

Val py::startLoop(Emitter &b, const Val &iterable) {
  Type address = b.getType<VariableType>("loop");
  if (!canIterate(iterable.type)) {
    Val iterator = makeObject(b, "iterate", box(b, iterable).get());
    Value item =
        b.temporaries.emplace_back(b.addSlot(/*isObject=*/true)).address;
    return b.pack({iterator, {address, {item}}}, "loop");
  }
  State state = {b, b.slot(b.i64, State::Count)};
  Val loop = b.pack({iterable, {address, {state.address}}}, "loop");
  if (!loop)
    return startLoop(b, box(b, iterable));
  bool isPlain = isPlainRange(iterable);
  Value first = isPlain ? iterable.parts[0] : b.integer(0);
  Value stop = isPlain ? iterable.parts[1] : countItems(b, iterable);
  state.set(State::Index, first);
  state.set(State::Limit, stop);
  state.set(State::Stop, stop);
  auto polls = b.op->getAttrOfType<StringAttr>(kPollsAttr);
  if (polls && polls == "strips")
    startStrips(b, state, first, stop);
  else if (polls)
    b.poll(b.max(b.sub(stop, first), 0), b.op->hasAttr(kUnlocksAttr));
  return loop;
}

void py::branchOnLoop(Emitter &b, const Val &loop, Block *body, Block *done,
                      bool unlocks) {
  Val iterable = loop.unpack()[0];
  State state = {b, loop.parts.back()};
  Value goesOn =
      iterable.is<ObjectType>()
          ? b.compare(Int::ne,
                      askHost(b, "advance", {state.address, iterable.get()}), 0)
          : b.compare(Int::slt, state.get(State::Index),
                      isCounted(loop.type) ? state.get(State::Limit)
                                           : countItems(b, iterable));
  Block *strip = b.strips.lookup(state.address);
  Block *ended = strip ? b.addBlock() : done;
  cf::CondBranchOp::create(b, goesOn, body, ended);
  if (!strip)
    return;
  b.enter(ended);
  Block *more = b.addBlock();
  cf::CondBranchOp::create(
      b, b.compare(Int::slt, state.get(State::Limit), state.get(State::Stop)),
      more, done);
  b.enter(more);
  b.poll(2 * kStrip, unlocks);
  b.jump(strip);
}

Val py::getLoopItem(Emitter &b, const Val &loop) {
  Val iterable = loop.unpack()[0];
  State state = {b, loop.parts.back()};
  if (iterable.is<ObjectType>())
    return b.object(b.load(b.pointer, state.address));
  Value index = state.get(State::Index);
  state.set(State::Index, b.increment(index));
  return isPlainRange(iterable) ? b.whole(index) : getNth(b, iterable, index);
}
