//===- Profile.cpp - Running a program with its kernels timed -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Attribution.h"
#include "Executable.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace etymon;
using llvm::ArrayRef;
using llvm::Error;
using runtime::KernelTimes;

std::shared_ptr<const Attribution> Program::getAttribution() {
  std::lock_guard lock(mutex);
  if (!attribution && executable)
    attribution = std::make_shared<Attribution>(
        *findEntry(*tosa, options.entry), ops, executable->getSites());
  return attribution;
}

Error Program::launch(ArrayRef<void *> tensors, KernelTimes *wanted) {
  bool isRecorded = profiler::isRecording();
  if (!wanted && !isRecorded)
    return executable->run(tensors);

  std::shared_ptr<const Attribution> table = getAttribution();
  KernelTimes times;
  times.totals.resize(table->shares.size());
  times.keepsSpans = profiler::isTracing();
  runtime::KernelTimer timer(times);
  Error error = executable->run(tensors);
  if (isRecorded)
    profiler::recordRun(table, times);
  if (wanted)
    wanted->add(times);
  return error;
}

Error Program::runTimed(ArrayRef<TensorView> inputs,
                        ArrayRef<TensorView> outputs, KernelTimes &times,
                        State *state) {
  int64_t begin = runtime::readClock();
  std::shared_lock lock(weightsMutex);
  Error error = execute(inputs, outputs, state, &times);
  times.elapsed += runtime::readClock() - begin;
  return error;
}

std::vector<OpCost> Program::shareOut(const KernelTimes &times) {
  std::shared_ptr<const Attribution> table = getAttribution();
  return table ? table->shareOut(times) : std::vector<OpCost>(ops.size());
}
