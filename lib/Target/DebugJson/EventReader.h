//===- EventReader.h - Origins from debug events --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_DEBUGJSON_EVENTREADER_H
#define ETYMON_LIB_TARGET_DEBUGJSON_EVENTREADER_H

#include "etymon/Provenance/Origin.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace etymon {

/// The order of the object under this key matters, so it is read as an array.
constexpr llvm::StringLiteral kModuleStackKey = "nn_module_stack";

/// The operator that an event says it is about.
struct EventSubject {
  std::string output;
  /// `CONV2D`, however the file spells it.
  std::optional<std::string> name;
  std::optional<int64_t> id;
};

/// Reads the events of one file, as `parseDebugData` returns them.
class EventReader {
public:
  explicit EventReader(mlir::MLIRContext *context) : context(context) {}

  /// Returns the origins that `event` gives `op`, or an unknown location if it
  /// says nothing of the model.
  llvm::Expected<mlir::Location> read(const llvm::json::Value &event,
                                      mlir::Operation *op);

  static llvm::Expected<EventSubject>
  readSubject(const llvm::json::Value &event);

private:
  bool readOrigin(const llvm::json::Value &event, llvm::json::Path path,
                  llvm::StringRef graph,
                  llvm::SmallVectorImpl<mlir::Location> &origins);
  bool readNodeTrace(const llvm::json::Value *trace, llvm::json::Path path,
                     OriginInfo &info);
  int64_t renumber(uint64_t graphId);
  std::string getGraphName(mlir::Operation *op);

  mlir::MLIRContext *context;
  std::map<uint64_t, int64_t> graphIds;
  llvm::DenseMap<mlir::Region *, size_t> regionNumbers;
};

} // namespace etymon

#endif // ETYMON_LIB_TARGET_DEBUGJSON_EVENTREADER_H
