//===- LowerSnippet.cpp - Lower the snippet dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CheckedBuilder.h"
#include "etymon/Snippet/Passes.h"
#include "etymon/Snippet/Snippet.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_LOWERSNIPPETPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::snippet;
using arith::CmpIPredicate;
using runtime::Stop;

/// About a millisecond of simple iterations.
static constexpr int64_t kWorkBetweenPolls = 1 << 20;

static std::optional<int64_t> getSite(Operation *op) {
  if (isa<cf::AssertOp>(op))
    return getLineSite(op->getLoc());
  auto site = op->getAttrOfType<IntegerAttr>("site");
  return site ? std::optional(site.getInt()) : std::nullopt;
}

/// NaN and infinity stay meaningful, since the checks test for them.
static void allowFastMath(func::FuncOp function) {
  using arith::FastMathFlags;
  auto flags = arith::FastMathFlagsAttr::get(
      function.getContext(), FastMathFlags::reassoc | FastMathFlags::contract |
                                 FastMathFlags::arcp | FastMathFlags::nsz |
                                 FastMathFlags::afn);
  function.walk([&](arith::ArithFastMathInterface op) {
    op->setAttr(op.getFastMathAttrName(), flags);
  });
}

namespace {
class FunctionLowering {
public:
  FunctionLowering(func::FuncOp function, SymbolTable &symbols)
      : function(function), symbols(symbols) {
    for (TryOp op : function.getOps<TryOp>())
      handlers[op.getNumberAttr()] = op.getHandler();
  }

  void lower(Operation *op) {
    CheckedBuilder b(op, symbols, getSite(op),
                     handlers.lookup(op->getAttr("handler")));
    Value result =
        TypeSwitch<Operation *, Value>(op)
            .Case<TryOp, FailOp, CheckOp, CheckStackOp, PollOp, ReferenceOp,
                  KeepOp, cf::AssertOp>([&](auto typed) {
              lower(b, typed);
              return Value();
            })
            .Case([&](DescendOp descend) { return lower(b, descend); })
            .Default([&](Operation *) { return lowerArithmetic(b, op); });
    if (result)
      op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }

private:
  static void lower(CheckedBuilder &b, CheckOp op) {
    b.require(op.getOk(), Stop::Check, {op.getFirst(), op.getSecond()});
  }

  static void lower(CheckedBuilder &b, FailOp op) {
    b.require(op.getOk(), Stop::Host);
  }

  static void lower(CheckedBuilder &b, TryOp op) {
    cf::BranchOp::create(b, op.getBody());
  }

  /// Ends the run if the runtime's function gives 0, and has noted why.
  static Value ask(CheckedBuilder &b, StringRef name, Value operand) {
    Value goesOn = b.call(name, operand, b.getI64Type(), /*isPure=*/false);
    b.require(b.compare(CmpIPredicate::ne, goesOn, 0), Stop::Host);
    return {};
  }

  /// The branch also keeps a buffer out of the frame that is made on entry.
  static void lower(CheckedBuilder &b, CheckStackOp op) {
    ask(b, runtime::kHasStack, op.getBytes());
  }

  static void lower(CheckedBuilder &b, cf::AssertOp op) {
    b.require(op.getArg(),
              StringSwitch<Stop>(op.getMsg())
                  .Case(kZeroDivisorMessage, Stop::DivisionByZero)
                  .Case(kQuotientMessage, Stop::Overflow)
                  .Case(kIndexMessage, Stop::Verification)
                  .StartsWith("ERROR: Runtime op", Stop::Verification)
                  .Default(Stop::Assertion));
  }

  static void lower(CheckedBuilder &b, ReferenceOp op) {
    b.emitRare(b.compare(CmpIPredicate::sgt, op.getOwner(), 0), [&] {
      return b.call(runtime::kReference,
                    {op.getOwner(), b.integer(int64_t(op.getChange()))});
    });
  }

  static void lower(CheckedBuilder &b, KeepOp op) {
    Value value = op.getValue();
    if (auto real = dyn_cast<FloatType>(value.getType()))
      value =
          b.make<arith::BitcastOp>(b.getIntegerType(real.getWidth()), value);
    if (value.getType().isInteger() && !value.getType().isInteger(64))
      value = b.make<arith::ExtUIOp>(b.getI64Type(), value);
    // Of a pointer, it is what was stored there that must be kept.
    bool isPointer = isa<LLVM::LLVMPointerType>(value.getType());
    LLVM::InlineAsmOp::create(
        b, TypeRange(), value, "", isPointer ? "r,~{memory}" : "r",
        /*has_side_effects=*/true, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
        /*operand_attrs=*/nullptr);
  }

  static Value lower(CheckedBuilder &b, DescendOp op) {
    Value depth = b.make<arith::AddIOp>(op.getDepth(), b.integer(1));
    Value phase =
        b.make<arith::RemUIOp>(depth, b.integer(runtime::kDepthCheckInterval));
    b.emitRare(b.compare(CmpIPredicate::eq, phase, 0),
               [&] { return ask(b, runtime::kCheckDepth, depth); });
    return depth;
  }

  /// The budget is local, so that it lives in a register.
  void lower(CheckedBuilder &b, PollOp op) {
    Type i64 = b.getI64Type();
    auto refill = [&] {
      LLVM::StoreOp::create(b, b.integer(kWorkBetweenPolls), budget);
    };
    if (!budget) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(&function.front());
      budget = b.make<LLVM::AllocaOp>(b.getType<LLVM::LLVMPointerType>(), i64,
                                      b.integer(1));
      refill();
    }
    Value left =
        b.make<arith::SubIOp>(b.make<LLVM::LoadOp>(i64, budget), op.getWork());
    LLVM::StoreOp::create(b, left, budget);
    b.emitRare(b.compare(CmpIPredicate::slt, left, 0), [&] {
      refill();
      return ask(b, runtime::kPoll, b.integer(op.getUnlocks()));
    });
  }

  func::FuncOp function;
  SymbolTable &symbols;
  DenseMap<Attribute, Block *> handlers;
  Value budget;
};

struct LowerSnippet : etymon::impl::LowerSnippetPassBase<LowerSnippet> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      SmallVector<Operation *> ops;
      WalkResult result = function.walk([&](Operation *op) -> WalkResult {
        if (!isa_and_present<SnippetDialect>(op->getDialect()) &&
            !isa<cf::AssertOp>(op))
          return success();
        if (op->getParentOp() != function)
          return op->emitOpError("must lie directly in a function; lower "
                                 "structured control flow first");
        ops.push_back(op);
        return success();
      });
      if (result.wasInterrupted())
        return signalPassFailure();
      // Splitting a block from its end moves each op once.
      FunctionLowering lowering(function, symbols);
      for (Operation *op : llvm::reverse(ops))
        lowering.lower(op);
      // Nothing may fail to a handler.
      IRRewriter rewriter(function);
      (void)eraseUnreachableBlocks(rewriter, function->getRegions());
      if (function->removeAttr("snippet.fast_math"))
        allowFastMath(function);
    }
  }
};
} // namespace
