#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>

#include "bench/benchmarks/disk/data_file.h"
#include "bench/benchmarks/disk/read_proof.h"
#include "bench/benchmarks/disk/read_queue.h"
#include "bench/worker/gemm_check.h"
#include "bench/worker/sampler.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "kernels/common/pattern.h"
#include "reports/support/files.h"

namespace {

using namespace bench;

TEST(Sampler, StopsOnceTheIntervalIsTight) {
  const auto steady = [] { return Timed{0.001, 5}; };
  EXPECT_THAT(sample_rates({0, 0.01, 1e6, 0.01}, steady),
              testing::AllOf(testing::SizeIs(6), testing::Each(testing::DoubleNear(5000, 1e-6))));
}

TEST(Sampler, GoesOnWhileTheIntervalIsWide) {
  int steps = 0;
  const auto erratic = [&steps] { return Timed{1, ++steps % 2 == 0 ? 1.0 : 2.0}; };
  EXPECT_EQ(sample_rates({0, 0.5, 1e6, 0.01}, erratic).size(), 200);
  EXPECT_EQ(sample_rates({0, 0.5, 1e-12, 0.01}, erratic).size(), 3) << "the time is spent";
}

TEST(Sampler, PassesOnAStepsError) {
  EXPECT_THROW(sample_rates(sampling_for(Mode::quick), []() -> Timed { throw WrongResult("wrong"); }), WrongResult);
  EXPECT_THROW(sample_rates(sampling_for(Mode::quick), [] { return Timed{1, 0}; }), std::runtime_error);
}

TEST(GemmCheck, AcceptsRoundingAndNothingMore) {
  const auto problem = [](double found) {
    return check_element({1, 2}, found, 100, [](int64_t /*i*/) { return 1.0L; }, {1e-3, 1e-3});
  };
  EXPECT_EQ(problem(100.1), "");
  EXPECT_THAT(problem(100.2), testing::HasSubstr("(1, 2) is 100.2 and should be 100"));
  EXPECT_NE(problem(NAN), "");
}

TEST(Pattern, ChecksumsAddUpAndNoticeAMovedBlock) {
  std::vector<std::byte> bytes(4099);
  kernels::write_pattern(bytes, 3);
  const std::span<const std::byte> all(bytes);
  const uint64_t whole = kernels::checksum(all, 0);
  EXPECT_EQ(kernels::checksum(all.first(2048), 0) + kernels::checksum(all.subspan(2048), 2048), whole);
  std::swap_ranges(bytes.begin(), bytes.begin() + 512, bytes.begin() + 512);
  EXPECT_NE(kernels::checksum(all, 0), whole);
  EXPECT_FALSE(kernels::matches_pattern(all, 3));
}

class PatternFile : public testing::Test {
 protected:
  static constexpr size_t kBlock = 65536;

  void SetUp() override {
    std::string name = "pattern-XXXXXX";
    file = reports::Descriptor(mkstemp(name.data()));
    unlink(name.c_str());
    kernels::write_pattern(buffer.bytes(), 1);
    ASSERT_EQ(write(file.get(), buffer.bytes().data(), 4 * kBlock), 4 * kBlock);
  }

  std::span<std::byte> block(size_t index) const { return buffer.bytes().subspan(index * kBlock, kBlock); }

  reports::Descriptor file;
  kernels::HostBuffer buffer{4 * kBlock};
};

TEST_F(PatternFile, BothEnginesReadTheBlocksAskedFor) {
  for (const IoEngine engine : {IoEngine::automatic, IoEngine::pread}) {
    std::ranges::fill(buffer.bytes(), std::byte{0});
    const auto queue = make_read_queue(file.get(), 4, engine);
    for (size_t slot = 0; slot < 4; ++slot) queue->submit(slot, block(slot), static_cast<int64_t>((3 - slot) * kBlock));
    for (size_t i = 0; i < 4; ++i) {
      const Completion done = queue->wait();
      EXPECT_EQ(done.bytes, kBlock);
      EXPECT_TRUE(kernels::matches_pattern(block(done.slot), 1, (3 - done.slot) * kBlock)) << queue->engine();
    }
  }
}

TEST_F(PatternFile, ReadsFromTheCacheAreNotCalledDiskSpeed) {
  if (access("/proc/self/io", R_OK) != 0) GTEST_SKIP() << "the kernel does not count a process's reads";
  const DeviceReadMeter meter(ReadAccounting::exact);
  ASSERT_EQ(pread(file.get(), buffer.bytes().data(), 4 * kBlock, 0), 4 * kBlock);
  Measurement measurement;
  EXPECT_THROW(meter.require_device_reads(4 * kBlock, measurement), kernels::Unavailable);
}

TEST_F(PatternFile, WhereTheCountProvesNothingReadsAreNeitherCachedNorDisk) {
  for (const ReadAccounting accounting : {ReadAccounting::may_miss_reads, ReadAccounting::meaningless}) {
    const DeviceReadMeter meter(accounting);
    ASSERT_EQ(pread(file.get(), buffer.bytes().data(), 4 * kBlock, 0), 4 * kBlock);
    Measurement measurement;
    meter.require_device_reads(4 * kBlock, measurement);
    EXPECT_EQ(measurement.details, (reports::Params{{"source", "unproven"}}));
  }
}

}  // namespace
