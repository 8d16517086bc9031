//===- Pte.cpp - ExecuTorch's program file --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Deployment/Pte.h"
#include "Pte_generated.h"
#include "etymon/Support/Dtypes.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

template <typename T>
static size_t getSize(const flatbuffers::Vector<T> *items) {
  return items ? items->size() : 0;
}

/// A missing vector is an empty one.
template <typename T>
static auto getItems(const flatbuffers::Vector<T> *items) {
  return map_range(seq<flatbuffers::uoffset_t>(getSize(items)),
                   [=](flatbuffers::uoffset_t at) { return items->Get(at); });
}

template <typename T>
static StringRef getText(const flatbuffers::Vector<T> *text) {
  return text ? StringRef(reinterpret_cast<const char *>(text->Data()),
                          text->size())
              : "";
}

static Error corrupt(const Twine &cause) {
  return createStringError("the file is corrupt: " + cause);
}

/// Returns the name of one of PyTorch's scalar types, and its bytes.
static std::pair<StringRef, unsigned> describeDtype(int8_t number) {
  static constexpr std::pair<int8_t, StringLiteral> kNames[] = {
      {0, "uint8"},     {1, "int8"},    {2, "int16"},   {3, "int32"},
      {4, "int64"},     {5, "float16"}, {6, "float32"}, {7, "float64"},
      {11, "bool"},     {12, "int8"},   {13, "uint8"},  {14, "int32"},
      {15, "bfloat16"}, {22, "int16"},  {27, "uint16"}, {28, "uint32"},
      {29, "uint64"}};
  for (auto [known, name] : kNames)
    if (const Dtype *dtype = known == number ? Dtype::find(name) : nullptr)
      return {name, dtype->bytes};
  // The others are floats of 8 bits, and packed integers.
  return {"", 1};
}

namespace {
class MethodReader {
public:
  MethodReader(StringRef bytes, uint64_t segmentsStart, const pte::File &file,
               const pte::Method &source)
      : bytes(bytes), segmentsStart(segmentsStart), file(file), source(source) {
  }

  Expected<PteMethod> read() &&;

private:
  using Address = std::tuple<uint32_t, uint32_t, uint32_t>;

  /// Tables may share one vector, so a small file can ask for any work.
  Error spend(size_t items);
  Expected<const pte::Value *> getValue(int32_t number);
  /// Adds the tensor `number`, or those of that list, to `numbers`.
  Error addTensors(int32_t number, SmallVectorImpl<int32_t> &numbers);
  Error addTensor(int32_t number, const pte::Tensor &tensor);
  Error readDelegate(const pte::Delegate &delegate);
  Error readInstruction(const pte::Instruction &instruction);
  Error readKernel(const pte::Call &kernel, PteCall &call);
  Error readDelegateCall(const pte::Call &delegate, PteCall &call);
  std::optional<int32_t> findBase(int32_t number) const;
  void define(int32_t number);
  void follow(const PteCall &call);

  StringRef bytes;
  uint64_t segmentsStart;
  const pte::File &file;
  const pte::Method &source;
  PteMethod method;
  uint64_t budget = kMaxPteItems;

  DenseMap<int32_t, Address> addresses;
  std::map<Address, int32_t> lastWritten;
  DenseSet<int32_t> defined, used;
};
} // namespace

Error MethodReader::spend(size_t items) {
  if (items > budget)
    return createStringError("the method has more than " + Twine(kMaxPteItems) +
                             " sizes, arguments and bytes of names");
  budget -= items;
  return Error::success();
}

Expected<const pte::Value *> MethodReader::getValue(int32_t number) {
  if (number < 0 || size_t(number) >= getSize(source.values()))
    return corrupt("it refers to value " + Twine(number) + " of " +
                   Twine(getSize(source.values())));
  if (Error error = spend(1))
    return error;
  return source.values()->Get(number);
}

Error MethodReader::addTensor(int32_t number, const pte::Tensor &tensor) {
  if (Error error = spend(getSize(tensor.sizes())))
    return error;
  auto [entry, isNew] = method.tensors.try_emplace(number);
  if (!isNew)
    return Error::success();
  PteTensor &facts = entry->second;
  std::tie(facts.dtype, facts.bytes) = describeDtype(tensor.dtype());
  facts.isDynamic = tensor.dynamism() != 0;
  for (int32_t size : getItems(tensor.sizes())) {
    facts.shape.push_back(size);
    facts.bytes = SaturatingMultiply<uint64_t>(facts.bytes, size);
    if (size < 0 || !isUInt<48>(facts.bytes))
      return corrupt("value " + Twine(number) + " has the size " + Twine(size));
  }
  const pte::Allocation *place = tensor.allocation();
  if (place)
    addresses[number] = {place->arena(), place->offset_high(),
                         place->offset_low()};
  if (tensor.data())
    defined.insert(number);
  return Error::success();
}

Error MethodReader::addTensors(int32_t number,
                               SmallVectorImpl<int32_t> &numbers) {
  const pte::Value *value = nullptr;
  if (Error error = getValue(number).moveInto(value))
    return error;
  SmallVector<int32_t> items = {number};
  for (const pte::Tensors *list :
       {value->content_as_Tensors(), value->content_as_OptionalTensors()})
    if (list)
      items = to_vector(getItems(list->values()));
  if (Error error = spend(items.size()))
    return error;
  for (int32_t item : items) {
    // This is how a list of optional tensors says None.
    if (item == -1)
      continue;
    if (Error error = getValue(item).moveInto(value))
      return error;
    if (const pte::Tensor *tensor = value->content_as_Tensor()) {
      if (Error error = addTensor(item, *tensor))
        return error;
      numbers.push_back(item);
    }
  }
  return Error::success();
}

Error MethodReader::readDelegate(const pte::Delegate &delegate) {
  PteDelegate &facts = method.delegates.emplace_back();
  facts.backend = getText(delegate.backend());
  if (Error error = spend(facts.backend.size() + 1))
    return error;
  for (const pte::Option *option : getItems(delegate.options())) {
    StringRef key = getText(option->key()), value = getText(option->value());
    if (Error error = spend(key.size() + value.size() + 1))
      return error;
    facts.options[key] = value;
  }
  const pte::BlobPlace *place = delegate.blob();
  size_t count = place && place->is_segment() ? getSize(file.segments())
                                              : getSize(file.blobs());
  if (!place || place->index() >= count)
    return corrupt("delegate " + Twine(method.delegates.size() - 1) +
                   " has no blob");
  if (place->is_segment()) {
    const pte::Segment *segment = file.segments()->Get(place->index());
    facts.offset = segmentsStart + segment->offset();
    facts.size = segment->size();
  } else if (StringRef blob =
                 getText(file.blobs()->Get(place->index())->bytes());
             !blob.empty()) {
    facts.offset = blob.data() - bytes.data();
    facts.size = blob.size();
  }
  return Error::success();
}

/// A view of a static shape has no instruction. It is a value that was never
/// written, at the address of one that was.
std::optional<int32_t> MethodReader::findBase(int32_t number) const {
  auto address = addresses.find(number);
  if (defined.contains(number) || address == addresses.end())
    return std::nullopt;
  auto last = lastWritten.find(address->second);
  if (last == lastWritten.end() ||
      method.tensors.at(last->second).bytes != method.tensors.at(number).bytes)
    return std::nullopt;
  return last->second;
}

void MethodReader::define(int32_t number) {
  defined.insert(number);
  if (auto address = addresses.find(number); address != addresses.end())
    lastWritten[address->second] = number;
}

void MethodReader::follow(const PteCall &call) {
  for (int32_t input : call.getInputs()) {
    if (std::optional<int32_t> base = findBase(input))
      method.tensors[input].base = base;
    used.insert(method.tensors[input].base.value_or(input));
    defined.insert(input);
  }
  for (int32_t output : call.getOutputs())
    define(output);
}

/// The last argument of a kernel is its result, which repeats its `out`s.
Error MethodReader::readKernel(const pte::Call &kernel, PteCall &call) {
  if (kernel.callee() < 0 ||
      size_t(kernel.callee()) >= getSize(source.operators()))
    return corrupt("instruction " + Twine(call.instruction) +
                   " has no operator");
  const pte::Operator *op = source.operators()->Get(kernel.callee());
  auto [space, name] = getText(op->name()).split("::");
  StringRef overload = getText(op->overload());
  call.target =
      (space + "." + name + "." + (overload.empty() ? "default" : overload))
          .str();
  if (Error error = spend(call.target.size()))
    return error;

  SmallVector<int32_t> results;
  for (auto [at, number] : enumerate(getItems(kernel.values()))) {
    bool isLast = at + 1 == kernel.values()->size();
    if (Error error = addTensors(number, isLast ? results : call.tensors))
      return error;
    if (const pte::Real *real = source.values()->Get(number)->content_as_Real())
      call.reals.push_back(real->value());
  }
  DenseSet<int32_t> written(from_range, results);
  erase_if(call.tensors, [&](int32_t number) {
    return written.contains(number) && !defined.contains(number);
  });
  call.numInputs = call.tensors.size();
  append_range(call.tensors, results);
  return Error::success();
}

/// The file does not say where a delegate's outputs start. They are the last
/// tensors, as far as those are neither written yet nor views of unread ones.
Error MethodReader::readDelegateCall(const pte::Call &delegate, PteCall &call) {
  if (delegate.callee() < 0 ||
      size_t(delegate.callee()) >= method.delegates.size())
    return corrupt("instruction " + Twine(call.instruction) +
                   " has no delegate");
  call.delegate = delegate.callee();
  for (int32_t number : getItems(delegate.values()))
    if (Error error = addTensors(number, call.tensors))
      return error;
  auto isOutput = [&](int32_t number) {
    std::optional<int32_t> base = findBase(number);
    return !defined.contains(number) && addresses.contains(number) &&
           (!base || used.contains(*base));
  };
  call.numInputs = call.tensors.size() - !call.tensors.empty();
  while (call.numInputs > 1 && isOutput(call.tensors[call.numInputs - 1]))
    --call.numInputs;
  return Error::success();
}

Error MethodReader::readInstruction(const pte::Instruction &instruction) {
  PteCall call;
  call.instruction = int32_t(method.numInstructions++);
  const pte::Call *kernel = instruction.action_as_Kernel();
  const pte::Call *delegate = instruction.action_as_Delegate();
  if (!kernel && !delegate)
    return spend(1);
  if (Error error = kernel ? readKernel(*kernel, call)
                           : readDelegateCall(*delegate, call))
    return error;
  follow(call);
  method.calls.push_back(std::move(call));
  return spend(64);
}

Expected<PteMethod> MethodReader::read() && {
  method.name = getText(source.name());
  for (auto [arena, size] : enumerate(getItems(source.arena_sizes())))
    if (arena > 0 && size > 0)
      method.arenaBytes = SaturatingAdd<uint64_t>(method.arenaBytes, size);
  for (const pte::Delegate *delegate : getItems(source.delegates()))
    if (Error error = readDelegate(*delegate))
      return error;
  for (int32_t number : getItems(source.inputs()))
    if (Error error = addTensors(number, method.inputs))
      return error;
  for (int32_t input : method.inputs)
    define(input);
  for (const pte::Chain *chain : getItems(source.chains()))
    for (const pte::Instruction *instruction : getItems(chain->instructions()))
      if (Error error = readInstruction(*instruction))
        return error;
  for (int32_t number : getItems(source.outputs()))
    if (Error error = addTensors(number, method.outputs))
      return error;
  for (int32_t output : method.outputs)
    if (std::optional<int32_t> base = findBase(output))
      method.tensors[output].base = base;
  return std::move(method);
}

static Expected<const pte::Method *> chooseMethod(const pte::File &file,
                                                  StringRef name) {
  constexpr size_t kMostNamed = 20, kLongestName = 80;
  SmallVector<const pte::Method *> working;
  for (const pte::Method *method : getItems(file.methods())) {
    if (getText(method->name()) == (name.empty() ? "forward" : name))
      return method;
    if (getSize(method->chains()) &&
        getSize(method->chains()->Get(0)->instructions()))
      working.push_back(method);
  }
  if (working.empty())
    return createStringError("it has no method that computes anything");
  if (name.empty() && working.size() == 1)
    return working.front();
  std::string names =
      join(map_range(ArrayRef(working).take_front(kMostNamed),
                     [](const pte::Method *method) {
                       return getText(method->name()).take_front(kLongestName);
                     }),
           ", ");
  return createStringError(
      name.empty()
          ? "it has several methods, so name one with --entry: " + names
          : "it has no method '" + name.str() + "', only: " + names);
}

static Error truncated(StringRef bytes, uint64_t needed) {
  return createStringError("the file is truncated: it has " +
                           Twine(bytes.size()) + " bytes, and needs " +
                           Twine(needed));
}

Expected<PteMethod> deploy::readPte(StringRef bytes, StringRef name) {
  if (bytes.empty())
    return createStringError("the file is empty");
  if (bytes.size() < 8)
    return truncated(bytes, 8);
  StringRef identifier = bytes.substr(4, 4);
  if (identifier != pte::FileIdentifier())
    return createStringError(
        identifier.starts_with("ET") && all_of(identifier, isAlnum)
            ? "it is of format " + identifier + ", and only ET12 is read"
        : identifier.starts_with("BP")
            ? Twine("it is a bundled program; save the .pte inside it")
            : Twine("it is not a program of ExecuTorch: it lacks the "
                    "identifier ET12"));

  // A file with segments has a header after the identifier.
  uint64_t tablesEnd = bytes.size(), segmentsStart = 0;
  if (bytes.substr(8, 4) == "eh00") {
    if (bytes.size() < 32)
      return truncated(bytes, 32);
    tablesEnd = support::endian::read64le(bytes.data() + 16);
    segmentsStart = support::endian::read64le(bytes.data() + 24);
    if (tablesEnd > bytes.size())
      return truncated(bytes, std::max(tablesEnd, segmentsStart));
  }
  if (tablesEnd >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return corrupt("its flatbuffer has 2 GiB or more");
  constexpr unsigned kMaxTableDepth = 16;
  flatbuffers::Verifier verifier(bytes.bytes_begin(), tablesEnd, kMaxTableDepth,
                                 std::min<uint64_t>(tablesEnd, kMaxPteItems));
  if (!pte::VerifyFileBuffer(verifier))
    return createStringError("the file is truncated or corrupt: its " +
                             Twine(bytes.size()) +
                             " bytes do not hold a whole program");
  const pte::File &file = *pte::GetFile(bytes.data());
  uint64_t end = 0;
  for (const pte::Segment *segment : getItems(file.segments()))
    if (segment->size())
      end = std::max(end, SaturatingAdd(segmentsStart, segment->offset(),
                                        segment->size()));
  if (end > bytes.size())
    return truncated(bytes, end);

  Expected<const pte::Method *> method = chooseMethod(file, name);
  if (!method)
    return method.takeError();
  return MethodReader(bytes, segmentsStart, file, **method).read();
}

StringRef deploy::getOperatorName(StringRef target) {
  return target.split('.').second.split('.').first;
}

bool deploy::isConversion(StringRef target) {
  StringRef name = getOperatorName(target);
  name.consume_front("de");
  return name.starts_with("quantize_per_");
}
