//===- RuntimeTest.cpp - Loops and faults across threads ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Runtime.h"

#include "gtest/gtest.h"

#include <cstring>
#include <thread>

using namespace etymon::runtime;

/// Finds a function of the runtime as generated code does, by name.
template <typename Function>
static Function *lookUp(const char *name) {
  for (auto [known, address] : getSymbols())
    if (std::strcmp(known, name) == 0)
      return reinterpret_cast<Function *>(address);
  return nullptr;
}

/// At site 7, counts up each element of a vector, and faults on a negative one.
static void countUp(void **arguments) {
  Task task = [](int64_t begin, int64_t end, void *data) {
    for (int64_t index = begin; index < end; ++index)
      if ((*static_cast<std::vector<int> *>(data))[index]++ < 0)
        lookUp<void(int32_t)>(kReportFault)(int32_t(Fault::IndexOutOfRange));
  };
  auto size = int64_t(static_cast<std::vector<int> *>(arguments[0])->size());
  lookUp<void(int32_t)>(kEnterSite)(7);
  lookUp<void(Task, int64_t, int64_t, void *)>(kParallelFor)(task, 0, size,
                                                             arguments[0]);
  lookUp<void(int32_t)>(kEnterSite)(8);
}

static Outcome runOn(std::vector<int> &values) {
  void *argument = &values;
  return run(countUp, &argument);
}

TEST(RuntimeTest, EachIterationRunsOnce) {
  for (int threads : {4, 1, 2, 7}) {
    setThreadCount(threads);
    for (size_t size : {0, 1, 5, 1000, 4097}) {
      std::vector<int> values(size);
      EXPECT_EQ(runOn(values).fault, Fault::None);
      EXPECT_EQ(values, std::vector<int>(size, 1));
    }
  }
}

TEST(RuntimeTest, AFaultReachesOnlyItsOwnCaller) {
  setThreadCount(3);
  auto call = [](bool faults) {
    for (int round = 0; round < 200; ++round) {
      std::vector<int> values(3000);
      values.back() = faults ? -1 : 0;
      Outcome outcome = runOn(values);
      EXPECT_EQ(outcome.fault, faults ? Fault::IndexOutOfRange : Fault::None);
      EXPECT_EQ(outcome.site, faults ? 7 : 0);
    }
  };
  std::thread other(call, true);
  call(false);
  other.join();
}
