//===- Origin.h - Where an op came from -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_ORIGIN_H
#define ETYMON_PROVENANCE_ORIGIN_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace etymon {

/// The version of the location format in docs/formats.md.
constexpr int64_t kLocationFormatVersion = 1;
/// The most frames that an origin may have.
constexpr size_t kMaxFrames = 1024;

enum class OriginKind : uint8_t {
  /// A node of an FX graph.
  Fx,
  /// A parameter, buffer or constant tensor of the model.
  Parameter,
  /// A plain MLIR location.
  Location,
};

llvm::StringRef stringifyOriginKind(OriginKind kind);

/// One entry of a call stack. Missing strings are empty.
struct Frame {
  llvm::StringRef file;
  unsigned line = 0;
  llvm::StringRef function;
  llvm::StringRef text;
};

/// One entry of PyTorch's `nn_module_stack`.
struct ModuleScope {
  llvm::StringRef key;
  llvm::StringRef path;
  llvm::StringRef className;
};

/// One entry of PyTorch's `from_node`: a node of an earlier graph.
struct NodeSource {
  llvm::StringRef name;
  llvm::StringRef target;
  llvm::StringRef passName;
  llvm::StringRef action;
  int64_t graphId = 0;
  /// The graph of the entry that came from this one, or -1 at a root.
  int64_t parentGraphId = -1;
};

/// The facts of an origin. Missing strings are empty; the strings of a decoded
/// origin live as long as the MLIR context.
struct OriginInfo {
  OriginKind kind = OriginKind::Location;
  /// The graph and the node identify the origin.
  llvm::StringRef graph;
  llvm::StringRef node;
  /// The operator of an FX node, or the qualified name of a parameter.
  llvm::StringRef target;
  /// Outermost first.
  llvm::SmallVector<ModuleScope> modules;
  /// Which call of the innermost module this is, from 0.
  std::optional<int64_t> call;
  /// Empty, or the name and the qualified name of the torch function.
  llvm::SmallVector<llvm::StringRef, 2> torchFn;
  /// Depth first, the last source first.
  llvm::SmallVector<NodeSource, 2> fromNode;
  /// Outermost first.
  llvm::SmallVector<Frame> frames;
  /// How many of the innermost frames lie in torch or in a compiler.
  unsigned libraryFrames = 0;

  /// The innermost frame of the user's, else the innermost frame, else null.
  const Frame *getSource() const;
  /// Words for a diagnostic: `aten.add.Tensor (node add, module layer1.0)`.
  std::string describe() const;
};

/// A handle to the builtin location that encodes one origin. Equal origins
/// have equal handles.
class Origin {
public:
  static Origin get(mlir::MLIRContext *context, const OriginInfo &info);
  /// Makes an origin of kind `Location` that keeps `loc` as it is, unless `loc`
  /// is an origin already.
  static Origin adopt(mlir::Location loc);
  /// Returns the origin if `loc` itself is one; does not look inside `loc`.
  static std::optional<Origin> match(mlir::Location loc);

  mlir::Location getLoc() const { return loc; }
  /// Decodes the origin. Malformed fields read as missing.
  OriginInfo getInfo() const;
  /// Says which field is malformed, if any.
  llvm::Error verify() const;

  bool operator==(Origin other) const { return loc == other.loc; }
  bool operator!=(Origin other) const { return loc != other.loc; }

private:
  explicit Origin(mlir::FusedLoc loc) : loc(loc) {}

  mlir::FusedLoc loc;
};

} // namespace etymon

#endif // ETYMON_PROVENANCE_ORIGIN_H
