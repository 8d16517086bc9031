//===- Npy.cpp - NumPy's file format --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Npy.h"

#include "NpyHeader.h"
#include "etymon/Support/Dtypes.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SwapByteOrder.h"

using namespace llvm;
using namespace etymon;

/// NumPy's code for a dtype, without the byte order.
static std::string getCode(const Dtype &dtype) {
  return static_cast<char>(dtype.kind) + std::to_string(dtype.bytes);
}

static bool isReal(const Dtype &dtype) {
  return dtype.kind != Dtype::Kind::Complex;
}

/// Saturates at a size that no file and no memory has.
static size_t countBytes(const Dtype &dtype, ArrayRef<int64_t> shape) {
  size_t bytes = dtype.bytes;
  for (int64_t size : shape)
    bytes = SaturatingMultiply(bytes, size_t(size));
  return bytes;
}

StringRef NpyArray::getDtype() const { return dtype->name; }

Expected<NpyArray> NpyArray::create(StringRef dtype, ArrayRef<int64_t> shape) {
  NpyArray array;
  array.dtype = Dtype::find(dtype);
  if (!array.dtype || !isReal(*array.dtype))
    return createStringError("an .npy file cannot hold '" + dtype + "'");
  array.shape.assign(shape);
  array.size = countBytes(*array.dtype, shape);
  array.data.reset(
      static_cast<char *>(std::calloc(std::max<size_t>(array.size, 1), 1)));
  if (!array.data)
    return createStringError("out of memory: the array needs " +
                             Twine(array.size) + " bytes");
  return array;
}

/// Copies elements of `width` bytes whose first index changes fastest.
static void copyFromFortranOrder(StringRef from, char *to, size_t width,
                                 ArrayRef<int64_t> shape) {
  // Dimensions of one would only slow the walk down.
  SmallVector<int64_t> sizes(shape);
  erase(sizes, 1);
  SmallVector<size_t> strides;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    strides.push_back(dim ? strides.back() * sizes[dim - 1] : width);
  for (size_t index = 0; index < from.size() / width; ++index) {
    size_t offset = 0, rest = index;
    for (size_t dim = sizes.size(); dim-- > 0; rest /= sizes[dim])
      offset += rest % sizes[dim] * strides[dim];
    to = copy(from.substr(offset, width), to);
  }
}

Expected<NpyArray> NpyArray::parse(StringRef bytes) {
  Expected<NpyHeader> header = NpyHeader::consume(bytes);
  if (!header)
    return header.takeError();
  StringRef code = header->descr;
  bool isSwapped = code.consume_front(sys::IsBigEndianHost ? "<" : ">");
  if (!isSwapped && code.find_first_of("<>|=") == 0)
    code = code.drop_front();
  const Dtype *dtype = find_if(Dtype::getAll(), [&](const Dtype &known) {
    return isReal(known) && getCode(known) == code;
  });
  if (dtype == Dtype::getAll().end())
    return createStringError("its dtype '" + header->descr +
                             "' is not one of bools, integers or real floats");
  size_t size = countBytes(*dtype, header->shape);
  if (size != bytes.size())
    return createStringError(
        Twine(size > bytes.size() ? "it is truncated" : "it is too long") +
        ": its shape needs " + Twine(size) + " bytes of data, but it has " +
        Twine(bytes.size()));

  Expected<NpyArray> array = create(dtype->name, header->shape);
  if (!array)
    return array;
  char *data = array->data.get();
  if (header->isFortranOrder)
    copyFromFortranOrder(bytes, data, dtype->bytes, header->shape);
  else
    copy(bytes, data);
  if (isSwapped)
    for (size_t offset = 0; offset < size; offset += dtype->bytes)
      std::reverse(data + offset, data + offset + dtype->bytes);
  return array;
}

void NpyArray::write(raw_ostream &os) const {
  StringRef order = sys::IsBigEndianHost ? ">" : "<";
  std::string descr =
      ((dtype->bytes == 1 ? "|" : order) + getCode(*dtype)).str();
  NpyHeader{descr, /*isFortranOrder=*/false, shape}.write(os);
  os.write(data.get(), size);
}
