// Each test plants a bug that hardware might forgive, beside the same code without it, and sees the simulator catch it.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "kernels/common/errors.h"
#include "kernels/common/pattern.h"
#include "kernels/cuda/elements.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/libraries.h"
#include "kernels/cuda/matmul.h"

namespace {

using namespace kernels::cuda;
using kernels::matches_pattern;

constexpr MatmulTypes kFp8{CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F};

class Simulator : public testing::Test {
 protected:
  Simulator() { kernels::write_pattern(source.bytes(), 1); }

  /// For death tests, since a fault in a kernel corrupts the whole process.
  [[noreturn]] void exit_with_error_of_stream() const {
    std::_Exit(cudaStreamSynchronize(stream.get()) == cudaErrorIllegalAddress ? 7 : 0);
  }

  Stream stream;
  DeviceBuffer device{kBlockBytes};
  PinnedBuffer source{kBlockBytes};
  PinnedBuffer target{kBlockBytes};
};

TEST_F(Simulator, CatchesAMissingSync) {
  stream.upload(device.data(), source.bytes());
  stream.download(target.bytes(), device.data());
  EXPECT_FALSE(matches_pattern(target.bytes(), 1));
  stream.wait();
  EXPECT_TRUE(matches_pattern(target.bytes(), 1));
}

TEST_F(Simulator, CatchesAMissingWaitBetweenStreams) {
  const Stream other;
  const Event uploaded;
  stream.upload(device.data(), source.bytes());
  stream.record(uploaded);
  other.download(target.bytes(), device.data());
  other.wait();
  EXPECT_FALSE(matches_pattern(target.bytes(), 1));
  other.wait_for_event(uploaded);
  other.download(target.bytes(), device.data());
  other.wait();
  EXPECT_TRUE(matches_pattern(target.bytes(), 1));
}

TEST_F(Simulator, CatchesAPinnedBufferReusedTooSoon) {
  stream.upload(device.data(), source.bytes());
  kernels::write_pattern(source.bytes(), 2);
  stream.download(target.bytes(), device.data());
  stream.wait();
  EXPECT_TRUE(matches_pattern(target.bytes(), 2));
}

TEST_F(Simulator, CatchesATimeReadBeforeItsEvent) {
  const Event start;
  const Event stop;
  stream.record(start);
  stream.upload(device.data(), source.bytes());
  stream.record(stop);
  float milliseconds = 0;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), cudaErrorNotReady);
  EXPECT_EQ(cudaGetLastError(), cudaErrorNotReady);
  EXPECT_GT(stop.seconds_since(start), 0);
}

TEST_F(Simulator, CatchesAKernelOutOfBounds) {
  check(launch_write(stream.get(), kBlockBytes, device.data(), 1), "in bounds");
  stream.wait();
  const auto one_vector_too_far = [&] {
    launch_write(stream.get(), kBlockBytes, device.data() + 16, 1);
    exit_with_error_of_stream();
  };
  EXPECT_EXIT(one_vector_too_far(), testing::ExitedWithCode(7), "out of bounds");
}

TEST_F(Simulator, CatchesACopyOutOfBounds) {
  EXPECT_THROW(stream.upload(device.data() + 1, source.bytes()), CudaError);
}

TEST_F(Simulator, CatchesAHostPointerInAKernel) {
  std::vector<std::byte> pageable(kBlockBytes);
  const auto launch = [&] {
    launch_write(stream.get(), kBlockBytes, pageable.data(), 1);
    exit_with_error_of_stream();
  };
  EXPECT_EXIT(launch(), testing::ExitedWithCode(7), "not this card's memory");
}

TEST_F(Simulator, CatchesTheHostTouchingDeviceMemory) {
  EXPECT_DEATH(*reinterpret_cast<volatile char*>(device.data()) = 1, "the host touched device memory");
}

TEST_F(Simulator, CatchesALaunchOnAnotherCardsStream) {
  check(cudaSetDevice(1), "cudaSetDevice");
  EXPECT_EQ(launch_write(stream.get(), kBlockBytes, device.data(), 1), cudaErrorInvalidResourceHandle);
  check(cudaSetDevice(0), "cudaSetDevice");
}

TEST_F(Simulator, FreshMemoryHoldsNaN) {
  stream.download(target.bytes(), device.data());
  stream.wait();
  EXPECT_TRUE(std::isnan(decode_element(CUDA_R_32F, target.bytes().data())));
}

TEST_F(Simulator, CatchesABadFp8Layout) {
  const BlasLt library(8.9);
  EXPECT_FALSE(Matmul(library, kFp8, {64, 64, 64}).candidates(4).empty());
  EXPECT_THROW(Matmul(library, kFp8, {64, 64, 64}, /*transpose_a=*/false).candidates(4), kernels::Unavailable);
  EXPECT_THROW(Matmul(library, kFp8, {64, 64, 72}).candidates(4), kernels::Unavailable);
}

TEST_F(Simulator, ACublasThatIsTooOldForTheCardIsNamed) {
  EXPECT_NO_THROW(load_cublaslt({13, 12}, 120000));
  EXPECT_THAT([] { load_cublaslt({13, 12}, 990800); },
              testing::ThrowsMessage<kernels::Unavailable>(testing::HasSubstr("this card needs 99.8.0 or later")));
}

TEST(Elements, Fp4HoldsTwoValuesInAByte) {
  std::vector<double> values{0.6, -6.9, 2.9, 1.4};
  // The codes of the OCP microscaling formats: 0.5 is 1, -6 is 15, 3 is 5, and 1.5 is 3.
  EXPECT_EQ(encode_array(kFp4, values), (std::vector{std::byte{0xF1}, std::byte{0x35}}));
  EXPECT_EQ(values, (std::vector{0.5, -6.0, 3.0, 1.5}));
}

TEST_F(Simulator, CatchesAMatrixLargerThanItsBuffer) {
  const BlasLt library(8.9);
  const Matmul product(library, kFp8, {256, 32, 256});
  const DeviceBuffer output(size_t{256} * 32 * 2);
  EXPECT_THROW(product.enqueue(stream, product.candidates(1).front(), device.data(), device.data(), output.data()),
               std::runtime_error);
}

TEST_F(Simulator, MultipliesInTheLayoutOfTheManual) {
  // Row i of A' holds i + 1 throughout, and column j of B holds 1 or 2, so D(i, j) = 16 (i + 1) (j % 2 + 1).
  const BlasLt library(8.9);
  const Matmul product(library, kFp8, {16, 32, 16});
  for (size_t at = 0; at < 256; ++at)
    encode_element(CUDA_R_8F_E4M3, std::floor(static_cast<double>(at) / 16) + 1, &source.bytes()[at]);
  for (size_t at = 0; at < 512; ++at)
    encode_element(CUDA_R_8F_E4M3, at / 16 % 2 == 0 ? 1 : 2, &source.bytes()[256 + at]);
  const DeviceBuffer output(size_t{16} * 32 * 2);
  stream.upload(device.data(), source.bytes());
  product.enqueue(stream, product.candidates(1).front(), device.data(), device.data() + 256, output.data());
  stream.download(target.bytes().first(output.size()), output.data());
  stream.wait();
  EXPECT_EQ(decode_element(CUDA_R_16BF, &target.bytes()[size_t{2} * (3 * 16 + 4)]), 16 * 5 * 2);
  EXPECT_EQ(decode_element(CUDA_R_16BF, &target.bytes()[size_t{2} * (30 * 16 + 15)]), 16 * 16);
}

}  // namespace
