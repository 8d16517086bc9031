//===- Elements.cpp - Element types and their bytes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Elements.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

static_assert(llvm::endianness::native == llvm::endianness::little,
              "elements are copied between files and attributes as they are");

template <unsigned Width>
static Type getInteger(MLIRContext *context) {
  return IntegerType::get(context, Width);
}

template <typename T>
static Type get(MLIRContext *context) {
  return T::get(context);
}

static constexpr std::pair<DType, Type (*)(MLIRContext *)> kTypes[] = {
    {DType::BOOL, getInteger<1>},
    {DType::INT4, getInteger<4>},
    {DType::INT8, getInteger<8>},
    {DType::INT16, getInteger<16>},
    {DType::INT32, getInteger<32>},
    {DType::INT48, getInteger<48>},
    {DType::FP32, get<Float32Type>},
    {DType::FP16, get<Float16Type>},
    {DType::BF16, get<BFloat16Type>},
    {DType::FP8E4M3, get<Float8E4M3FNType>},
    {DType::FP8E5M2, get<Float8E5M2Type>},
    {DType::FP6E2M3, get<Float6E2M3FNType>},
    {DType::FP6E3M2, get<Float6E3M2FNType>},
    {DType::FP4E2M1, get<Float4E2M1FNType>},
    {DType::FP8UE8M0, get<Float8E8M0FNUType>},
    {DType::INT64, getInteger<64>},
    {DType::MXINT8, get<tosa::mxint8Type>},
};

Type wire::getElementType(MLIRContext *context, DType dtype) {
  for (auto [known, getType] : kTypes)
    if (known == dtype)
      return getType(context);
  return {};
}

DType wire::getDType(Type elementType) {
  for (auto [dtype, getType] : kTypes)
    if (dtype <= DType::FP8E5M2 &&
        getType(elementType.getContext()) == elementType)
      return dtype;
  return DType::UNKNOWN;
}

unsigned wire::getWireBits(Type elementType) {
  if (elementType.isIndex())
    return 64;
  if (elementType.isInteger(1) || isa<tosa::mxint8Type>(elementType))
    return 8;
  return elementType.getIntOrFloatBitWidth();
}

uint64_t wire::getWireSize(ShapedType type) {
  return llvm::divideCeil(
      uint64_t(type.getNumElements()) * getWireBits(type.getElementType()), 8);
}

FailureOr<ArrayRef<uint8_t>>
wire::trimData(ShapedType type, ArrayRef<uint8_t> data, const Place &place) {
  if (!type.hasStaticShape())
    return place.error() << "it has data, but no static shape: " << type;
  uint64_t size = getWireSize(type);
  // Arm's serializer fills up to a multiple of eight bytes.
  bool isPadded = data.size() == llvm::alignTo(size, 8) &&
                  llvm::all_of(data.drop_front(size),
                               [](uint8_t byte) { return byte == 0; });
  // ExecuTorch gives the zero point of int8 weights once for each channel.
  bool isRepeated = size == 1 && type.getElementType().isInteger(8) &&
                    !data.empty() && llvm::all_equal(data);
  // Arm's generator gives the shape of a scalar one number, which means
  // nothing.
  bool isOfScalar =
      size == 0 && type.getElementType().isIndex() && data.size() == 8;
  if (data.size() == size || isPadded || isRepeated || isOfScalar)
    return data.take_front(size);
  return place.error() << "it has " << data.size() << " bytes of data, but "
                       << type << " needs " << size;
}

DenseElementsAttr wire::decodeElements(ShapedType type,
                                       ArrayRef<uint8_t> data) {
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(type, SmallVector<bool>(data));
  unsigned bits = getWireBits(type.getElementType());
  if (bits >= 8)
    return DenseElementsAttr::getFromRawBuffer(
        type, {reinterpret_cast<const char *>(data.data()), data.size()});
  // An attribute gives each of these a byte.
  std::vector<char> bytes(type.getNumElements());
  for (auto [index, byte] : llvm::enumerate(bytes)) {
    size_t at = index * bits / 8;
    unsigned window = data[at] | (at + 1 < data.size() ? data[at + 1] << 8 : 0);
    byte = (window >> (index * bits % 8)) & ((1 << bits) - 1);
  }
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

/// Returns the elements of `values` in whole bytes each.
static std::vector<uint8_t> expand(DenseElementsAttr values) {
  if (values.getElementType().isInteger(1))
    return {values.value_begin<bool>(), values.value_end<bool>()};
  ArrayRef<char> raw = values.getRawData();
  std::vector<uint8_t> bytes;
  for (int64_t i = values.isSplat() ? values.size() : 1; i > 0; --i)
    bytes.insert(bytes.end(), raw.begin(), raw.end());
  return bytes;
}

FailureOr<std::vector<uint8_t>> wire::encodeElements(Attribute values,
                                                     Location loc) {
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(values))
    return emitUnsupported(loc)
           << "only dense and dense_resource constants can be exported";
  ShapedType type = cast<ElementsAttr>(values).getShapedType();
  uint64_t count = type.getNumElements(), size = getWireSize(type);
  unsigned bits = getWireBits(type.getElementType());
  std::vector<uint8_t> bytes;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(values)) {
    DenseResourceElementsHandle handle = resource.getRawHandle();
    if (!handle.getBlob())
      return emitError(loc)
             << "the data of weight " << quote(handle.getKey())
             << " is missing: it was printed without its resources";
    ArrayRef<char> data = handle.getBlob()->getData();
    // A resource of int4 is packed already, or has a byte for each element.
    if (data.size() != size && (bits != 4 || data.size() != count))
      return emitError(loc)
             << "weight " << quote(handle.getKey()) << " has " << data.size()
             << " bytes, but " << type << " needs " << size;
    bytes.assign(data.begin(), data.end());
  } else {
    bytes = expand(cast<DenseElementsAttr>(values));
  }
  if (bits == 4 && bytes.size() == count) {
    bytes.push_back(0);
    for (size_t i = 0; i < size; ++i)
      bytes[i] = (bytes[2 * i] & 0xF) | bytes[2 * i + 1] << 4;
    bytes.resize(size);
  }
  return bytes;
}
