// What the system tells, and limits of control groups, read from made-up /proc and /sys folders.
#include "core/system.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "linalg/blas_provider.hpp"

namespace popgeom {
namespace {

namespace fs = std::filesystem;

TEST(System, HasProcessorsAndMemory) {
  EXPECT_GE(available_cpus(), 1);
  EXPECT_GT(memory_limit(), 1e8);
  EXPECT_LT(memory_limit(), kInfinity);
}

TEST(System, FindsAFunctionInTheLibraryOfAnother) {
  EXPECT_NE(function_beside(blas_routine("dgemm"), "dsyrk_"), nullptr);
  EXPECT_EQ(function_beside(blas_routine("dgemm"), "no_such_routine"), nullptr);
}

class ControlGroups : public testing::Test {
 protected:
  void SetUp() override {
    if (fs::path::preferred_separator != '/') GTEST_SKIP() << "needs file names as Linux has them";
  }
  void TearDown() override { fs::remove_all(root_); }

  void write(const fs::path& file, const char* text) {
    fs::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << text << '\n';
  }

  void expect_limits(double bytes, double cpus) {
    const GroupLimits limits = control_group_limits(root_);
    EXPECT_EQ(limits.bytes, bytes);
    EXPECT_EQ(limits.cpus, cpus);
  }

 private:
  fs::path root_ = fs::temp_directory_path() / sentence("popgeom-", std::random_device()());
};

constexpr const char* kUnified =
    "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 21 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

TEST_F(ControlGroups, ASystemWithoutThemHasNoLimits) { expect_limits(kInfinity, kInfinity); }

TEST_F(ControlGroups, VersionTwoTakesTheTightestOfAJobStepAndItsAncestors) {
  write("proc/self/mountinfo", kUnified);
  write("proc/self/cgroup", "0::/slurm/job_7/step:0");
  write("sys/fs/cgroup/slurm/job_7/step:0/memory.max", "max");
  write("sys/fs/cgroup/slurm/job_7/step:0/cpu.max", "max 100000");
  write("sys/fs/cgroup/slurm/job_8/memory.max", "1000");
  expect_limits(kInfinity, kInfinity);
  write("sys/fs/cgroup/slurm/memory.max", "64000000000");
  write("sys/fs/cgroup/slurm/job_7/memory.max", "8000000000");
  write("sys/fs/cgroup/slurm/job_7/cpu.max", "400000 100000");
  expect_limits(8e9, 4);
  write("sys/fs/cgroup/slurm/job_7/step:0/cpu.max", "75000 50000");
  expect_limits(8e9, 1.5);
}

TEST_F(ControlGroups, AContainerWithItsOwnNamespaceIsTheRoot) {
  write("proc/self/mountinfo", kUnified);
  write("proc/self/cgroup", "0::/");
  write("sys/fs/cgroup/memory.max", "2000000000");
  write("sys/fs/cgroup/cpu.max", "200000 100000");
  expect_limits(2e9, 2);
  write("proc/self/cgroup", "0::/../another");
  expect_limits(kInfinity, kInfinity);
}

TEST_F(ControlGroups, VersionOneHasAGroupForEachController) {
  write("proc/self/mountinfo",
        "31 30 0:27 / /cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
        "32 30 0:28 / /cgroup/memory rw - cgroup cgroup rw,memory\n"
        "33 30 0:29 / /cgroup/unified rw - cgroup2 cgroup2 rw");
  write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/job/step\n2:cpu,cpuacct:/user\n0::/");
  write("cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712");
  write("cgroup/memory/job/memory.limit_in_bytes", "4000000000");
  write("cgroup/memory/user/memory.limit_in_bytes", "1000");
  write("cgroup/cpu,cpuacct/user/cpu.cfs_period_us", "100000");
  write("cgroup/cpu,cpuacct/user/cpu.cfs_quota_us", "-1");
  expect_limits(4e9, kInfinity);
  write("cgroup/cpu,cpuacct/user/cpu.cfs_quota_us", "300000");
  expect_limits(4e9, 3);
}

TEST_F(ControlGroups, AContainerMountsOnlyItsOwnPartOfVersionOne) {
  write("proc/self/mountinfo",
        R"(32 30 0:28 /docker/a\134x2db /my\040groups ro - cgroup cgroup rw,memory)");
  write("proc/self/cgroup", R"(4:memory:/docker/a\x2db/inner)");
  write("my groups/memory.limit_in_bytes", "3000000000");
  expect_limits(3e9, kInfinity);
  write("my groups/inner/memory.limit_in_bytes", "1000000000");
  expect_limits(1e9, kInfinity);
}

}  // namespace
}  // namespace popgeom
