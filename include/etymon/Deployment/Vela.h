//===- Vela.h - Vela's estimates, by op -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DEPLOYMENT_VELA_H
#define ETYMON_DEPLOYMENT_VELA_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"

#include <map>

namespace etymon::deploy {

/// The tables of Vela's debug database, by name. The first row of each has the
/// names of its columns.
using VelaTables = std::map<std::string, std::vector<std::vector<std::string>>>;

struct NpuCost {
  int64_t cycles = 0, macs = 0;
  /// As Vela has compressed them.
  int64_t weightBytes = 0;
};

/// A tensor in SRAM.
struct LiveTensor {
  enum class Kind : uint8_t { Result, Input, Weights };
  /// The op that writes a result, or that reads an input or weights.
  mlir::Operation *op;
  Kind kind;
  int64_t bytes;
};

struct NpuEstimate {
  /// What Vela gives to no op of the file is under null.
  llvm::MapVector<mlir::Operation *, NpuCost> costs;
  int64_t peakSram = 0;
  /// The tensors that are live when most of the SRAM is in use.
  std::vector<LiveTensor> live;
};

/// Joins a run of Vela with the `operators` of the file that it compiled. Fails
/// if it compiled another.
llvm::Expected<NpuEstimate>
joinVela(const VelaTables &tables, llvm::ArrayRef<mlir::Operation *> operators);

/// Returns the block `name` of an Ethos-U delegate's blob, such as `cmd_data`.
/// Empty if the blob does not hold it.
llvm::StringRef getVelaBlock(llvm::StringRef blob, llvm::StringRef name);

} // namespace etymon::deploy

#endif // ETYMON_DEPLOYMENT_VELA_H
