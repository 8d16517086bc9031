//===- TorchMeta.cpp - How PyTorch spells its metadata --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/TorchMeta.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace etymon;

/// Parses `File "PATH", line N, in FUNCTION`. Python does not escape the path,
/// so it ends at the last separator and not at the first quote.
static std::optional<Frame> parseFrameHeader(StringRef line) {
  if (!line.consume_front("File \""))
    return std::nullopt;
  Frame frame;
  StringRef rest;
  std::tie(frame.file, rest) = line.rsplit("\", line ");
  if (rest.consumeInteger(10, frame.line))
    return std::nullopt;
  if (rest.consume_front(", in "))
    frame.function = rest;
  return frame;
}

SmallVector<Frame> etymon::parseStackTrace(StringRef trace) {
  // The line after a header is its source; carets and the rest of a long
  // statement are passed over.
  SmallVector<Frame> frames;
  bool wantsText = false;
  for (StringRef line : llvm::split(trace, '\n')) {
    if (std::optional<Frame> frame = parseFrameHeader(line.trim())) {
      frames.push_back(*frame);
      wantsText = true;
    } else if (std::exchange(wantsText, false)) {
      frames.back().text = line.trim();
    }
  }
  return frames;
}

static bool isTorchFile(StringRef file) {
  // FX gives the code that it generates such names.
  if (file.starts_with("<eval_with_key>"))
    return true;
  std::string path = "/" + llvm::sys::path::convert_to_slash(
                               file, llvm::sys::path::Style::windows);
  // Outside site-packages a folder named torch may be the user's, so only the
  // parts of the real one count there.
  static constexpr StringLiteral kParts[] = {"-packages/torch/",
                                             "-packages/torchao/",
                                             "-packages/executorch/backends/",
                                             "/torch/nn/modules/",
                                             "/torch/nn/utils/",
                                             "/torch/nn/functional.py",
                                             "/torch/functional.py",
                                             "/torch/_tensor.py",
                                             "/torch/_ops.py",
                                             "/torch/_dynamo/",
                                             "/torch/_export/",
                                             "/torch/_higher_order_ops/",
                                             "/torch/ao/",
                                             "/torch/fx/"};
  return llvm::any_of(
      kParts, [&](StringRef part) { return StringRef(path).contains(part); });
}

unsigned etymon::countLibraryFrames(ArrayRef<Frame> frames,
                                    ArrayRef<StringRef> libraries) {
  auto innermostFirst = llvm::reverse(frames);
  auto users = llvm::find_if(innermostFirst, [&](const Frame &frame) {
    return !isTorchFile(frame.file) &&
           llvm::none_of(libraries, [&](StringRef root) {
             return frame.file.starts_with(root);
           });
  });
  return users - innermostFirst.begin();
}

int64_t etymon::getCallNumber(const ModuleScope &scope) {
  // The key of a module's second call ends in "@1", as a name itself may.
  int64_t call = 0;
  bool isFirst =
      (scope.path.contains('@') && scope.key.ends_with(scope.path)) ||
      scope.key.rsplit('@').second.getAsInteger(10, call);
  return isFirst ? 0 : call;
}
