//===- EtDump.cpp - Timings from ExecuTorch's runtime ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Deployment/EtDump.h"
#include "EtDump_generated.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

static double getMedian(std::vector<double> &values) {
  sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

static Error checkEvent(StringRef name, const PteCall &call) {
  StringRef there = name == "DELEGATE_CALL" ? "a delegate" : "a kernel";
  bool fits = call.delegate.has_value() == (name == "DELEGATE_CALL");
  if (name.consume_front("native_call_")) {
    there = name.split('.').first;
    fits = there == getOperatorName(call.target);
  }
  if (fits)
    return Error::success();
  return createStringError(
      "it is of another program: instruction " + Twine(call.instruction) +
      " is " + there + " there, and " +
      (call.delegate ? "a delegate" : call.target) + " here");
}

namespace {
class RunReader {
public:
  explicit RunReader(const PteMethod &method)
      : method(method), times(method.calls.size()) {
    for (auto [index, call] : enumerate(method.calls))
      indices[call.instruction] = index;
  }

  Error add(const etdump::Run &run);
  Expected<DeviceTimes> finish();

private:
  const PteMethod &method;
  std::map<int32_t, size_t> indices;
  std::vector<std::vector<double>> times;
  std::vector<double> totals;
};
} // namespace

Error RunReader::add(const etdump::Run &run) {
  if (!run.events())
    return Error::success();
  // An instruction in a loop has several events.
  DenseMap<size_t, double> sums;
  double total = 0, sum = 0;
  for (const etdump::Event *event : *run.events()) {
    const etdump::Span *span = event->span();
    if (!span || !span->name() || span->end() < span->start())
      continue;
    StringRef name(span->name()->c_str(), span->name()->size());
    auto ticks = double(span->end() - span->start());
    total += name == "Method::execute" ? ticks : 0;
    bool isCall = name == "OPERATOR_CALL" || name == "DELEGATE_CALL";
    if (!isCall && !name.starts_with("native_call_"))
      continue;
    auto index = indices.find(span->instruction());
    if (index == indices.end())
      return createStringError(
          "it is of another program: it has a call at instruction " +
          Twine(span->instruction()));
    if (Error error = checkEvent(name, method.calls[index->second]))
      return error;
    if (isCall) {
      sums[index->second] += ticks;
      sum += ticks;
    }
  }
  for (auto [index, ticks] : sums)
    times[index].push_back(ticks);
  if (!sums.empty())
    totals.push_back(std::max(total, sum));
  return Error::success();
}

Expected<DeviceTimes> RunReader::finish() {
  if (totals.empty())
    return createStringError(
        "it has no times of ops: the runtime must be built with its "
        "event tracer, and must have run the method");
  DeviceTimes result{totals.size(), getMedian(totals), {}};
  for (std::vector<double> &each : times)
    result.calls.push_back(each.empty() ? std::nullopt
                                        : std::optional(getMedian(each)));
  return result;
}

Expected<DeviceTimes> deploy::readEtDump(StringRef bytes,
                                         const PteMethod &method) {
  // The flatbuffer follows its size, and a device may write more after it.
  if (bytes.substr(8, 4) != etdump::FileIdentifier())
    return createStringError(
        "it is not an ETDump: it lacks the identifier ED00");
  uint64_t size = uint64_t(support::endian::read32le(bytes.data())) + 4;
  if (size > bytes.size())
    return createStringError("the file is truncated: it has " +
                             Twine(bytes.size()) + " bytes, and needs " +
                             Twine(size));
  if (size >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return createStringError("files of 2 GiB or more are not read");
  std::unique_ptr<MemoryBuffer> aligned =
      MemoryBuffer::getMemBufferCopy(bytes.take_front(size));
  constexpr unsigned kMaxTableDepth = 16;
  flatbuffers::Verifier verifier(aligned->getBuffer().bytes_begin(), size,
                                 kMaxTableDepth, size);
  if (!etdump::VerifySizePrefixedFileBuffer(verifier))
    return createStringError("the file is corrupt");
  RunReader reader(method);
  if (const auto *runs =
          etdump::GetSizePrefixedFile(aligned->getBufferStart())->runs())
    for (const etdump::Run *run : *runs)
      if (Error error = reader.add(*run))
        return error;
  return reader.finish();
}
