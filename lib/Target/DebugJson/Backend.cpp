//===- Backend.cpp - Telling the model from the backend -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/Backend.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace etymon;

static bool isBackendFrame(const Frame &frame) {
  std::string slashed = "/" + llvm::sys::path::convert_to_slash(
                                  frame.file, llvm::sys::path::Style::windows);
  StringRef path = slashed;
  // The backend's own tests hold models.
  for (StringRef root : {"/backends/arm/", "/executorch/backends/"})
    if (size_t at = path.rfind(root); at != StringRef::npos)
      return !path.substr(at).contains("/test/");
  return path.contains("/backends/transforms/") ||
         path.contains("/executorch/exir/") ||
         path.contains("/torch/fx/passes/") ||
         // A pass that the user added to the backend, wherever its file is.
         frame.function == "call_operator";
}

/// Passes append their frames to the model's, so all after the first are
/// theirs. Returns whether there were any.
static bool removeBackendFrames(SmallVectorImpl<Frame> &frames) {
  auto lastForward =
      llvm::find_if(llvm::reverse(frames), [](const Frame &frame) {
        return frame.function == "forward";
      });
  Frame *first = std::find_if(lastForward.base(), frames.end(), isBackendFrame);
  bool found = first != frames.end();
  frames.erase(first, frames.end());
  return found;
}

static bool isBackendOperator(StringRef target) {
  static constexpr StringLiteral kPrefixes[] = {"tosa.",
                                                "backend.",
                                                "quantized_decomposed.",
                                                "quantize_per_",
                                                "dequantize_per_",
                                                "dim_order_ops.",
                                                "passthrough_to_tosa.",
                                                "EDGE_DO_NOT_DECOMP.",
                                                "<EdgeOpOverload"};
  return llvm::any_of(
      kPrefixes, [&](StringRef prefix) { return target.starts_with(prefix); });
}

/// Whether `source` is an operator of the model, and no input or parameter.
static bool isModelOperator(const NodeSource &source) {
  return source.target.starts_with("aten.") ||
         (source.target.ends_with(".default") &&
          !isBackendOperator(source.target));
}

/// Returns the latest node of the model in `line`, which goes back in time.
static const NodeSource *findModelNode(ArrayRef<NodeSource> line) {
  const NodeSource *found = nullptr;
  StringRef later;
  for (const NodeSource &source : line) {
    // Unlifting copies a node. If the copy has another operator, one of the
    // quantizer's passes replaced it and kept its metadata.
    bool wasReplaced =
        source.passName == "ExportedProgram.module()" && source.target != later;
    if (isModelOperator(source) && (!found || wasReplaced))
      found = &source;
    later = source.target;
  }
  return found;
}

/// Whether a node of `line` is the function that the event's frames call.
static bool calls(ArrayRef<NodeSource> line, ArrayRef<StringRef> torchFn) {
  StringRef name = torchFn.empty() ? "" : torchFn[1].rsplit('.').second;
  return llvm::any_of(line, [&](const NodeSource &source) {
    return !name.empty() &&
           source.target.split('.').second.split('.').first == name;
  });
}

bool etymon::removeBackend(OriginInfo &info) {
  bool isRewritten = removeBackendFrames(info.frames);
  bool isBackends = isBackendOperator(info.target);
  // ExecuTorch writes a plain torch overload without its namespace.
  bool isUnqualified =
      info.target.count('.') == 1 && !info.target.starts_with("operator.");
  if (!isRewritten && !isBackends && !isUnqualified)
    return false;

  // A node that fuses several has a line of sources for each, the first last.
  ArrayRef<NodeSource> best;
  for (ArrayRef<NodeSource> rest = info.fromNode; !rest.empty();) {
    size_t length = 1;
    while (length < rest.size() && rest[length].parentGraphId != -1)
      ++length;
    ArrayRef<NodeSource> line = rest.take_front(length);
    rest = rest.drop_front(length);
    if (!findModelNode(line))
      continue;
    best = line;
    if (calls(line, info.torchFn))
      break;
  }
  const NodeSource *node = findModelNode(best);
  if (!node) {
    if (isBackends)
      info.target = "";
    return false;
  }

  info.node = node->name.empty() ? info.node : node->name;
  info.target = node->target;
  bool isEarlier = node->name != best.front().name;
  // Without the later nodes, all ops of this one have the same origin.
  info.fromNode.erase(best.begin(), node)->parentGraphId = -1;
  return isEarlier;
}
