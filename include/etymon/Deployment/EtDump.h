//===- EtDump.h - Timings from ExecuTorch's runtime -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DEPLOYMENT_ETDUMP_H
#define ETYMON_DEPLOYMENT_ETDUMP_H

#include "etymon/Deployment/Pte.h"

namespace etymon::deploy {

/// Each time is the median over the runs, in ticks of the device's clock.
struct DeviceTimes {
  size_t runs = 0;
  /// That of a whole call of the method.
  double total = 0;
  /// For each of the method's calls. Empty for one that was not timed.
  std::vector<std::optional<double>> calls;
};

/// Fails unless the ETDump `bytes` was written by a run of `method`.
llvm::Expected<DeviceTimes> readEtDump(llvm::StringRef bytes,
                                       const PteMethod &method);

} // namespace etymon::deploy

#endif // ETYMON_DEPLOYMENT_ETDUMP_H
