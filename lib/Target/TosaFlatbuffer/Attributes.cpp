//===- Attributes.cpp - The attributes of operators -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No operator has code of its own here. The schema's reflection data lists the
// fields of each, and a field's name says what kind of attribute it is.

#include "Attributes.h"

#include "Elements.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

namespace {
enum class Kind : uint8_t {
  Flag,
  Axis,
  Sizes,
  Permutation,
  ElementType,
  Element,
  Text,
  Blob,
  Region,
  NanMode,
  ResizeMode,
  Rounding,
  BlockSize,
};

struct Field {
  StringRef name;
  Kind kind;
  flatbuffers::voffset_t slot;
};
} // namespace

Opcode wire::getOpcode(Operation *op) {
  if (isa_and_present<tosa::TosaDialect>(op->getDialect()))
    for (Opcode id : EnumValuesOpcode())
      if (op->getName().stripDialect().equals_insensitive(EnumNameOpcode(id)))
        return id;
  return Opcode::UNKNOWN;
}

static Kind getKind(StringRef field) {
  return llvm::StringSwitch<Kind>(field)
      .Case("axis", Kind::Axis)
      .Cases({"kernel", "stride", "dilation", "pad", "out_pad"}, Kind::Sizes)
      .Case("perms", Kind::Permutation)
      .Case("acc_type", Kind::ElementType)
      .EndsWith("_val", Kind::Element)
      .EndsWith("_name", Kind::Text)
      .Case("implementation_attrs", Kind::Blob)
      .EndsWith("_graph", Kind::Region)
      .Case("nan_mode", Kind::NanMode)
      .Case("mode", Kind::ResizeMode)
      .Case("rounding_mode", Kind::Rounding)
      .Case("block_size", Kind::BlockSize)
      .Default(Kind::Flag);
}

static SmallVector<Field> getFields(Opcode id) {
  const flatbuffers::TypeTable &tables = *AttributesTypeTable();
  assert(id != Opcode::UNKNOWN && size_t(id) < tables.num_elems);
  const flatbuffers::TypeTable &table =
      *tables.type_refs[tables.type_codes[size_t(id)].sequence_ref]();
  SmallVector<Field> fields;
  for (size_t i = 0; i < table.num_elems; ++i)
    fields.push_back({table.names[i], getKind(table.names[i]),
                      flatbuffers::FieldIndexToOffset(i)});
  return fields;
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

template <typename AttrT, typename EnumT>
static FailureOr<Attribute>
readEnum(MLIRContext *context, std::optional<EnumT> (*symbolize)(uint32_t),
         uint32_t number, const Place &place) {
  if (std::optional<EnumT> value = symbolize(number))
    return Attribute(AttrT::get(context, *value));
  if (number == 0)
    return place.error() << "it is not set";
  return place.unsupported() << "MLIR 22 does not know the value " << number;
}

static FailureOr<Attribute> readElement(Type type, ArrayRef<uint8_t> data,
                                        const Place &place) {
  if (!type || !type.isIntOrFloat())
    return place.error() << "the operator has no input of numbers";
  auto scalar = RankedTensorType::get({}, type);
  FailureOr<ArrayRef<uint8_t>> trimmed = trimData(scalar, data, place);
  if (failed(trimmed))
    return failure();
  return decodeElements(scalar, *trimmed).getSplatValue<Attribute>();
}

/// `input` is the element type of the first operand, if there is one.
static FailureOr<Attribute> readField(Builder b,
                                      const flatbuffers::Table &table,
                                      const Field &field, Type input,
                                      const Place &place) {
  MLIRContext *context = b.getContext();
  auto number = [&] { return table.GetField<uint32_t>(field.slot, 0); };
  auto bytes = [&] {
    return toRef(table.GetPointer<const Bytes *>(field.slot));
  };
  auto integers = [&] {
    return toVector(
        table.GetPointer<const flatbuffers::Vector<int32_t> *>(field.slot));
  };
  switch (field.kind) {
  case Kind::Flag:
    return b.getBoolAttr(table.GetField<uint8_t>(field.slot, 0));
  case Kind::Axis:
    return b.getI32IntegerAttr(number());
  case Kind::Sizes:
    return b.getDenseI64ArrayAttr(llvm::to_vector_of<int64_t>(integers()));
  case Kind::Permutation:
    return b.getDenseI32ArrayAttr(integers());
  case Kind::ElementType:
    if (Type type = getElementType(context, DType(number())))
      return TypeAttr::get(type);
    return place.error() << number() << " is not the number of a type";
  case Kind::Element:
    return readElement(input, bytes(), place);
  case Kind::Text:
  case Kind::Blob:
  case Kind::Region:
    return b.getStringAttr(llvm::toStringRef(bytes()));
  case Kind::NanMode: {
    // Writers leave it out where there are no NaNs.
    bool isIdle = number() == 0 && !isa_and_present<FloatType>(input);
    return readEnum<tosa::NanPropagationModeAttr>(
        context, tosa::symbolizeNanPropagationMode,
        isIdle ? uint32_t(NanMode::PROPAGATE) : number(), place);
  }
  case Kind::ResizeMode:
    return readEnum<tosa::ResizeModeAttr>(context, tosa::symbolizeResizeMode,
                                          number(), place);
  case Kind::Rounding:
    return readEnum<tosa::RoundingModeAttr>(
        context, tosa::symbolizeRoundingMode, number(), place);
  case Kind::BlockSize:
    return readEnum<tosa::BlockSizeAttr>(context, tosa::symbolizeBlockSize,
                                         number(), place);
  }
  llvm_unreachable("unknown kind of field");
}

LogicalResult wire::readAttributes(const Operator &source,
                                   OperationState &state,
                                   SmallVectorImpl<StringRef> &regionNames,
                                   const Place &place) {
  if (source.op() == Opcode::CAST) {
    const Cast *cast = source.attributes_as_CAST();
    if (cast && cast->input_unsigned())
      return place.unsupported() << "MLIR 22 has no cast with input_unsigned";
    return success();
  }
  SmallVector<Field> fields = getFields(source.op());
  if (fields.empty())
    return success();
  // The verifier has checked the table as what its tag says.
  const auto *table =
      static_cast<const flatbuffers::Table *>(source.attributes());
  if (!table || uint32_t(source.attributes_type()) != uint32_t(source.op()))
    return place.error()
           << "its attributes are missing, or are those of another operator";

  Type input = state.operands.empty()
                   ? Type()
                   : getElementTypeOrSelf(state.operands.front());
  for (const Field &field : fields) {
    FailureOr<Attribute> value =
        readField(Builder(state.getContext()), *table, field, input,
                  place.enter("attribute '" + field.name + "'"));
    if (failed(value))
      return failure();
    if (field.kind == Kind::Region)
      regionNames.push_back(cast<StringAttr>(*value));
    // MLIR would print this default.
    else if (field.name != "local_bound" || cast<BoolAttr>(*value).getValue())
      state.addAttribute(field.name, *value);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// Returns the field's number, or the offset of what was written for it.
static FailureOr<uint32_t> writeField(flatbuffers::FlatBufferBuilder &builder,
                                      const Field &field, Attribute value,
                                      Operation *op) {
  switch (field.kind) {
  case Kind::Flag:
    return uint32_t(cast<BoolAttr>(value).getValue());
  case Kind::Axis:
    return uint32_t(cast<IntegerAttr>(value).getInt());
  case Kind::Sizes: {
    ArrayRef<int64_t> sizes = cast<DenseI64ArrayAttr>(value);
    if (!llvm::all_of(sizes, llvm::isInt<32>))
      return emitUnsupported(getSourceLocation(op->getLoc()))
             << "the " << field.name << " of '" << op->getName()
             << "' does not fit in 32 bits: " << value;
    return builder.CreateVectorScalarCast<int32_t>(sizes.data(), sizes.size())
        .o;
  }
  case Kind::Permutation: {
    ArrayRef<int32_t> permutation = cast<DenseI32ArrayAttr>(value);
    return builder.CreateVector(permutation.data(), permutation.size()).o;
  }
  case Kind::ElementType:
    return uint32_t(getDType(cast<TypeAttr>(value).getValue()));
  case Kind::Element: {
    auto type = RankedTensorType::get({}, cast<TypedAttr>(value).getType());
    FailureOr<std::vector<uint8_t>> bytes =
        encodeElements(DenseElementsAttr::get(type, value), op->getLoc());
    if (failed(bytes))
      return failure();
    builder.ForceVectorAlignment(bytes->size(), 1, 8);
    return builder.CreateVector(*bytes).o;
  }
  case Kind::Text:
  case Kind::Region: {
    StringRef text = cast<StringAttr>(value);
    return builder.CreateString(text.data(), text.size()).o;
  }
  case Kind::Blob: {
    StringRef blob = cast<StringAttr>(value);
    return builder.CreateVector(blob.bytes_begin(), blob.size()).o;
  }
  case Kind::NanMode:
    return uint32_t(cast<tosa::NanPropagationModeAttr>(value).getValue());
  case Kind::ResizeMode:
    return uint32_t(cast<tosa::ResizeModeAttr>(value).getValue());
  case Kind::Rounding:
    return uint32_t(cast<tosa::RoundingModeAttr>(value).getValue());
  case Kind::BlockSize:
    return uint32_t(cast<tosa::BlockSizeAttr>(value).getValue());
  }
  llvm_unreachable("unknown kind of field");
}

static bool isOutOfLine(Kind kind) {
  return llvm::is_contained({Kind::Sizes, Kind::Permutation, Kind::Element,
                             Kind::Text, Kind::Blob, Kind::Region},
                            kind);
}

FailureOr<flatbuffers::Offset<void>>
wire::writeAttributes(flatbuffers::FlatBufferBuilder &builder, Opcode id,
                      Operation *op, ArrayRef<std::string> regionNames) {
  // What a table points to must be written before the table starts.
  SmallVector<std::pair<Field, uint32_t>> words;
  for (const Field &field : getFields(id)) {
    Attribute value =
        field.kind == Kind::Region
            ? StringAttr::get(op->getContext(), regionNames.consume_front())
            : op->getInherentAttr(field.name).value_or(nullptr);
    if (!value)
      continue;
    FailureOr<uint32_t> word = writeField(builder, field, value, op);
    if (failed(word))
      return failure();
    words.emplace_back(field, *word);
  }
  flatbuffers::uoffset_t start = builder.StartTable();
  for (auto [field, word] : words) {
    if (isOutOfLine(field.kind))
      builder.AddOffset(field.slot, flatbuffers::Offset<void>(word));
    else if (field.kind == Kind::Flag)
      builder.AddElement<uint8_t>(field.slot, word, 0);
    else
      builder.AddElement<uint32_t>(field.slot, word, 0);
  }
  return flatbuffers::Offset<void>(builder.EndTable(start));
}
