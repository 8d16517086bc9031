//===- Deployment.h - Partitions, and the ops between them ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DEPLOYMENT_DEPLOYMENT_H
#define ETYMON_DEPLOYMENT_DEPLOYMENT_H

#include "etymon/Deployment/Pte.h"
#include "etymon/Program/Program.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace etymon::deploy {

/// The members of an ETRecord's archive that are read. All are JSON.
struct EtRecordParts {
  /// Names it in errors.
  std::string path;
  std::string graph, handles, delegates;
};

struct DeploymentOptions {
  /// The method, if not `forward` or the only one.
  std::string method = {};
  /// The folder of the Arm backend's intermediate files, if it is at hand.
  std::string artifacts = {};
  std::optional<EtRecordParts> record = std::nullopt;
};

/// Bytes of a file, which are read only when they are needed.
struct FileSlice {
  std::string path;
  uint64_t offset = 0, size = 0;
  llvm::sys::TimePoint<> modified = {};

  static llvm::Expected<FileSlice> getWhole(llvm::StringRef path);
  /// Fails if the file has changed. With `isMapped`, pages are read on use.
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
  read(bool isMapped = false) const;
};

/// Tells files apart. Above 4 MiB it hashes evenly spaced pieces, since the
/// whole would read all weights.
std::string getFingerprint(llvm::StringRef bytes);

/// Where the TOSA of a partition is, and its origins if it does not hold them.
struct TosaSource {
  FileSlice file;
  std::optional<FileSlice> debugJson = std::nullopt;
};

/// A partition, or an op on the CPU. Ops are known by their indices in the
/// outline.
struct Step {
  PteCall call;
  /// Its own op. Those of a partition follow it, up to `end`.
  size_t op = 0, end = 0;
  uint64_t inputBytes = 0, outputBytes = 0;

  /// For an op on the CPU: why it is there, if that is known.
  std::string reason = {};
  /// The conversions and transposes that are there only because of it.
  std::vector<size_t> caused = {};

  /// For a partition: how many nodes it took, if that is known.
  std::optional<size_t> numNodes = std::nullopt;
  std::optional<TosaSource> tosa = std::nullopt;
  /// The ops of the operators of its TOSA file.
  std::vector<mlir::Operation *> operators = {};
};

/// A method of a `.pte` file, joined with what else its export left behind.
/// docs/architecture.md shows the outline, which answers all queries.
class Deployment {
public:
  /// Reads no weights.
  static llvm::Expected<std::unique_ptr<Deployment>>
  load(llvm::StringRef path, const DeploymentOptions &options);

  /// Makes a deployment whose one partition is the TOSA flatbuffer `path`.
  static llvm::Expected<std::unique_ptr<Deployment>> wrap(llvm::StringRef path);

  Program &getOutline() const { return *outline; }
  const PteMethod &getMethod() const { return method; }
  llvm::ArrayRef<Step> getSteps() const { return steps; }
  llvm::ArrayRef<std::string> getWarnings() const { return warnings; }
  /// Whether the folder held a partitioner's reasons.
  bool hasReasons() const { return isExplained; }

  /// Where the blob of a partition is.
  FileSlice getBlob(const Step &step) const;

  /// Reads a partition that has TOSA, with its weights.
  llvm::Expected<std::unique_ptr<Program>> open(const Step &step) const;

private:
  friend class OutlineBuilder;
  Deployment() = default;
  llvm::Error makeOutline(const DeploymentOptions &options);

  FileSlice file;
  PteMethod method;
  std::vector<Step> steps;
  std::vector<std::string> warnings;
  bool isExplained = false;
  std::unique_ptr<Program> outline;
};

/// Returns `program` without its work in floating point, which an NPU leaves to
/// the CPU, or null if it has none.
llvm::Expected<std::unique_ptr<Program>> extractIntegerPart(Program &program);

/// What can be said of an op without running it.
struct OpSize {
  bool isConstant = false;
  double flops = 0;
  /// Those of the constants that it is the first to use.
  uint64_t weightBytes = 0;
};

std::vector<OpSize> measureOps(llvm::ArrayRef<mlir::Operation *> ops);

} // namespace etymon::deploy

#endif // ETYMON_DEPLOYMENT_DEPLOYMENT_H
