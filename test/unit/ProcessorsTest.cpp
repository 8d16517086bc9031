//===- ProcessorsTest.cpp - The CPU quota of cgroups ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Processors.h"

#include "gtest/gtest.h"

#include <filesystem>
#include <fstream>

using namespace etymon::runtime;

namespace {
/// A folder that stands for the root of the file system.
class ProcessorsTest : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(root.data())); }
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string &path, const std::string &text) {
    std::filesystem::path file = root + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << "\n";
  }

  std::string root = testing::TempDir() + "etymon-root-XXXXXX";
};
} // namespace

TEST_F(ProcessorsTest, TheTightestQuotaOfVersion2Holds) {
  EXPECT_EQ(readCpuQuota(root), std::nullopt);
  write("/proc/self/mountinfo",
        "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  write("/proc/self/cgroup", "0::/pod/job");
  write("/sys/fs/cgroup/pod/job/cpu.max", "max 100000");
  write("/sys/fs/cgroup/other/cpu.max", "100000 100000");
  EXPECT_EQ(readCpuQuota(root), std::nullopt);
  write("/sys/fs/cgroup/pod/job/cpu.max", "800000 100000");
  EXPECT_EQ(readCpuQuota(root), 8);
  write("/sys/fs/cgroup/pod/cpu.max", "125000 50000");
  EXPECT_EQ(readCpuQuota(root), 3);

  write("/proc/self/cgroup", "0::/");
  write("/sys/fs/cgroup/cpu.max", "20000 100000");
  unsetenv("OMP_NUM_THREADS");
  EXPECT_EQ(getDefaultThreadCount(root), 1);
}

TEST_F(ProcessorsTest, AContainerOfVersion1SeesItsOwnCgroupAtTheTop) {
  write("/proc/self/mountinfo",
        "31 25 0:27 /docker/a /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 25 0:28 /docker/a /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct");
  write("/proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/a/job\n0::/");
  write("/cg/cpu/cpu.cfs_period_us", "100000");
  write("/cg/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(readCpuQuota(root), std::nullopt);
  write("/cg/cpu/cpu.cfs_quota_us", "400000");
  EXPECT_EQ(readCpuQuota(root), 4);
  write("/cg/cpu/job/cpu.cfs_period_us", "100000");
  write("/cg/cpu/job/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(readCpuQuota(root), 2);
}
