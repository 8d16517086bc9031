//===- EtRecord.h - The graph that a program was made from ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_ETRECORD_H
#define ETYMON_LIB_DEPLOYMENT_ETRECORD_H

#include "etymon/Deployment/Deployment.h"
#include "etymon/Provenance/Origin.h"

#include <deque>

namespace etymon::deploy {

/// A node of the graph in ExecuTorch's edge dialect, before it was partitioned.
struct EdgeNode {
  std::string name;
  /// As `aten.add.Tensor`.
  std::string target;
  Origin origin;
  /// The nodes that make its operands.
  llvm::SmallVector<const EdgeNode *, 2> inputs = {};
  /// The shapes of its results. A size that varies is negative.
  llvm::SmallVector<llvm::SmallVector<int64_t>, 1> shapes = {};
  llvm::SmallVector<double, 1> reals = {};
};

/// What an ETRecord says of the calls of one method.
class EtRecord {
public:
  /// Fails unless `parts` are those of the export that made `method`.
  static llvm::Expected<EtRecord> read(mlir::MLIRContext &context,
                                       const EtRecordParts &parts,
                                       const PteMethod &method);

  EtRecord(EtRecord &&) = default;
  EtRecord &operator=(EtRecord &&) = default;

  /// The nodes with a debug handle of `call`, in order. A node shares its
  /// handle with the conversions around it.
  llvm::SmallVector<const EdgeNode *> getNodes(const PteCall &call) const;
  /// The one that a kernel stands for. For a conversion, the one that it
  /// serves.
  const EdgeNode *getNode(const PteCall &call) const;
  /// How many nodes a delegate took, as ExecuTorch counts them.
  size_t countNodes(const PteCall &call) const;

private:
  friend class GraphReader;
  EtRecord() = default;
  llvm::Error check(const PteMethod &method, const PteCall &call) const;

  std::deque<EdgeNode> nodes;
  /// The indices of the nodes with each handle, and each instruction's handles.
  std::map<int64_t, llvm::SmallVector<size_t>> handles;
  std::map<int64_t, llvm::SmallVector<int64_t>> instructions;
};

/// The name that the node of `origin` has in the earliest graph, which all the
/// files of an export agree on. Empty if it has none.
llvm::StringRef getFirstName(Origin origin);

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_ETRECORD_H
