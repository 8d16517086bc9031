//===- Foreign.cpp - Calls of the user's MLIR -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// `pass` checks one value against the `type` and the `label` of an argument.
// `foreign` calls a function of a `type`, as a `kernel` if it has that text.

#include "Arrays.h"
#include "etymon/Snippet/Passes.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static const Dtype *getPortDtype(Type port) {
  Type element =
      isa<ShapedType>(port) ? cast<ShapedType>(port).getElementType() : port;
  return element.isIndex() ? getDefaultDtype(Level::Int) : Dtype::find(element);
}

/// Only a layout gives strides.
static bool hasLayout(Type port) {
  return isa<MemRefType>(port) &&
         !cast<MemRefType>(port).getLayout().isIdentity();
}

static Val passScalar(Emitter &b, StringRef name, Type port, const Val &value) {
  const Dtype *dtype = getPortDtype(port);
  if (!value.isNumber(getLevel(dtype)))
    return b.raise("!TypeError", name + " takes " + llvm::to_string(port) +
                                     ", not " + describe(value.type));
  bool isSame = value.is<ElementType>() && getDtype(value.type) == dtype;
  return convertElement(b, isSame ? value : getNumber(b, value),
                        ElementType::get(b.getContext(), Source::Numpy, dtype));
}

static Val checkStrides(Emitter &b, StringRef name, MemRefType port,
                        const View &view) {
  if (view.type.getSwapped())
    return b.raise("!TypeError", name + " cannot have its bytes swapped");
  int64_t bytes = view.type.getDtype()->bytes;
  for (auto [wanted, found, size] :
       llvm::zip(port.getStridesAndOffset().first, view.strides, view.shape)) {
    Value fits =
        ShapedType::isDynamic(wanted)
            ? b.compare(Int::eq, b.arith<arith::RemSIOp>(found, bytes), 0)
            : b.compare(Int::eq, found, wanted * bytes);
    b.require(b.any(fits, b.compare(Int::sle, size, 1)), "!ValueError",
              name + " cannot have a stride of {0} bytes", found);
  }
  return view.getVal();
}

Val py::passToForeign(Emitter &b, Arguments operands) {
  auto label = b.op->getAttrOfType<StringAttr>("label");
  auto wanted = b.op->getAttrOfType<TypeAttr>("type");
  if (!label || !wanted || !getPortDtype(wanted.getValue()))
    return b.raise("!TypeError", "no Python value stands for this argument");
  StringRef name = label.getValue();
  if (operands.values[0].is<UnboundType>())
    return b.raise("!NameError", "there is no value for " + name);
  Val value = viewList(b, operands.values[0]);
  auto port = dyn_cast<ShapedType>(wanted.getValue());
  if (!port)
    return passScalar(b, name, wanted.getValue(), value);
  const Dtype *dtype = getPortDtype(port);
  if (isa<TensorType>(port) && !port.getRank() && value.isNumber()) {
    Val number = passScalar(b, name, port.getElementType(), value);
    if (!number)
      return number;
    View view = allocate(b, Source::Numpy, dtype, {});
    view.store(b, {}, number);
    return view.getVal();
  }
  // MLIR's integers have no sign.
  auto type = value.as<ArrayType>();
  if (!type || type.getRank() != port.getRank() ||
      (type.getDtype() != dtype &&
       type.getDtype()->name != ("u" + dtype->name).str()))
    return b.raise("!TypeError", name + " takes a " + Twine(port.getRank()) +
                                     "-D array of " + dtype->name + ", not a " +
                                     describe(value.type));
  if (b.op->hasAttr("written"))
    if (Val writable = requireWritable(b, type); !writable)
      return writable;
  View view = View::of(value);
  for (auto [axis, size] : llvm::enumerate(port.getShape()))
    if (ShapedType::isStatic(size))
      b.require(b.compare(Int::eq, view.shape[axis], size), "!ValueError",
                name + " needs a size of " + Twine(size) + " on axis " +
                    Twine(axis) + ", not {0}",
                view.shape[axis]);
  return hasLayout(port) ? checkStrides(b, name, cast<MemRefType>(port), view)
                         : value;
}

/// Its type in the LLVM dialect.
static Type getLowered(Emitter &b, Type port) {
  SmallVector<Type> fields = getParts(
      ElementType::get(b.getContext(), Source::Numpy, getPortDtype(port)));
  if (auto shaped = dyn_cast<ShapedType>(port)) {
    fields = {b.pointer, b.pointer, b.i64};
    if (shaped.getRank())
      fields.append(2, LLVM::LLVMArrayType::get(b.i64, shaped.getRank()));
  }
  return fields.size() == 1
             ? fields[0]
             : LLVM::LLVMStructType::getLiteral(b.getContext(), fields);
}

static Val readResult(Emitter &b, Type port, Value lowered, Source source) {
  auto extract = [&](ArrayRef<int64_t> path) {
    return b.make<LLVM::ExtractValueOp>(lowered, path);
  };
  const Dtype *dtype = getPortDtype(port);
  auto shaped = dyn_cast<ShapedType>(port);
  if (!shaped) {
    Val number = {ElementType::get(b.getContext(), Source::Numpy, dtype),
                  {lowered}};
    if (getLevel(dtype) == Level::Complex)
      number.parts = {extract({0}), extract({1})};
    return number;
  }
  // It may be an argument, or a constant of the code's.
  View view = {
      ArrayType::get(b.getContext(), source, dtype, 0)
          .withAxes(shaped.getRank(), false),
      b.integer(0),
      b.offset(extract({1}), b.mul(extract({2}), dtype->bytes), b.getI8Type()),
      {},
      {}};
  for (int64_t axis : llvm::seq(shaped.getRank())) {
    view.shape.push_back(extract({3, axis}));
    view.strides.push_back(b.mul(extract({4, axis}), dtype->bytes));
  }
  return copy(b, view.getVal()).getVal();
}

static SmallVector<Val, 2> callFunction(Emitter &b, FunctionType type,
                                        Vals given) {
  SmallVector<Value> operands;
  SmallVector<std::pair<View, View>, 1> written;
  for (auto [index, port, value] : llvm::enumerate(type.getInputs(), given)) {
    if (!isa<ShapedType>(port)) {
      Value scalar = value.get();
      if (value.parts.size() == 2) {
        scalar = b.make<LLVM::PoisonOp>(getLowered(b, port));
        for (int64_t half : {0, 1})
          scalar = b.make<LLVM::InsertValueOp>(scalar, value.parts[half], half);
      }
      operands.push_back(scalar);
      continue;
    }
    View view =
        hasLayout(port) ? View::of(value) : makeContiguous(b, View::of(value));
    operands.append({view.data, view.data, b.integer(0)});
    operands.append(view.shape);
    for (auto [axis, stride] : llvm::enumerate(view.strides))
      operands.push_back(
          hasLayout(port)
              ? b.arith<arith::DivSIOp>(stride, view.type.getDtype()->bytes)
              : b.product(ValueRange(view.shape).drop_front(axis + 1)));
    if (Operation *passed = b.op->getOperand(index).getDefiningOp();
        passed && passed->hasAttr("written")) {
      markWritten(b, View::of(value));
      written.emplace_back(View::of(value), view);
    }
  }

  SmallVector<Type> fields;
  for (Type port : type.getResults())
    fields.push_back(getLowered(b, port));
  b.isLong = true;
  Value returned =
      b.call(kForeignEntry, operands,
             fields.size() > 1
                 ? LLVM::LLVMStructType::getLiteral(b.getContext(), fields)
             : fields.empty() ? Type()
                              : fields[0]);
  for (const std::pair<View, View> &each : written)
    b.when(b.compare(Int::ne, b.toWord(each.first.data),
                     b.toWord(each.second.data)),
           [&] { fill(b, each.first, *Tree::of(each.second.getVal())); });
  SmallVector<Val, 2> results;
  for (auto [index, port] : llvm::enumerate(type.getResults()))
    results.push_back(
        readResult(b, port,
                   fields.size() > 1
                       ? b.make<LLVM::ExtractValueOp>(returned, int64_t(index))
                       : returned,
                   getSource(given)));
  return results;
}

static SmallVector<Val, 2> runKernel(Emitter &b, StringRef text,
                                     FunctionType type, Vals given) {
  SmallVector<View, 2> inputs, outputs;
  SmallVector<Val, 2> results;
  for (const Val &value : given)
    inputs.push_back(makeContiguous(b, View::of(value)));
  for (Type port : type.getResults()) {
    Sizes shape;
    for (int64_t size : cast<ShapedType>(port).getShape())
      shape.push_back(b.integer(size));
    outputs.push_back(allocate(b, getSource(given), getPortDtype(port), shape));
    results.push_back(outputs.back().getVal());
  }
  callKernel(b, text, inputs, outputs);
  return results;
}

Val py::callForeign(Emitter &b, Arguments operands) {
  auto attribute = b.op->getAttrOfType<TypeAttr>("type");
  auto type =
      attribute ? dyn_cast<FunctionType>(attribute.getValue()) : nullptr;
  if (!type || type.getNumInputs() != operands.values.size() ||
      !llvm::all_of(type.getResults(), getPortDtype))
    return b.raise("!TypeError", "no Python value stands for a result");
  for (Type port : type.getResults())
    if (isa<ShapedType>(port) &&
        getPortDtype(port)->kind == Dtype::Kind::BFloat &&
        getSource(operands.values) != Source::Torch)
      return b.raise("!TypeError", "NumPy has no bfloat16; pass torch tensors");
  auto kernel = b.op->getAttrOfType<StringAttr>("kernel");
  SmallVector<Val, 2> results =
      kernel ? runKernel(b, kernel, type, operands.values)
             : callFunction(b, type, operands.values);
  if (results.size() <= 1)
    return results.empty() ? b.none() : results[0];
  Val tuple = b.pack(results);
  return tuple ? tuple
               : b.raise("!TypeError", "the function has too many results");
}
