#include <gmock/gmock.h>

#include "bench/benchmarks/pipeline/jpeg.h"
#include "bench/benchmarks/train/checks.h"
#include "bench/benchmarks/train/host_engine.h"
#include "bench/benchmarks/train/resnet.h"

namespace {

using namespace bench::train;
using namespace bench::pipeline;
using testing::HasSubstr;

/// Drops the gradient that a block's shortcut passes on.
class DropsShortcutGradient : public HostEngine {
 public:
  void convolve_backward_data(const kernels::Convolution& shape, Address gradient, Address weights, Address result,
                              bool /*add*/) override {
    HostEngine::convolve_backward_data(shape, gradient, weights, result, false);
  }
};

class NeverLearns : public HostEngine {
 public:
  void update(const kernels::SgdOptions& /*options*/, const ParameterGroup& /*group*/) override {}
};

TEST(ResNet, HasThePublishedSizes) {
  EXPECT_EQ(resnet("resnet50", 1).parameters(), 25'557'032);
  EXPECT_EQ(resnet("resnet152", 1).parameters(), 60'192'808);
}

TEST(ResNet, GradientsMatchFiniteDifferences) {
  HostEngine engine;
  EXPECT_EQ(check_finite_differences(engine), "");
}

TEST(ResNet, TheChecksCatchPlantedBugs) {
  DropsShortcutGradient drops_gradient;
  NeverLearns never_learns;
  EXPECT_THAT(check_finite_differences(drops_gradient), HasSubstr("gradient"));
  // At the widest tolerance in use.
  EXPECT_THAT(check_against_reference(drops_gradient, 0.6), HasSubstr("gradient"));
  EXPECT_THAT(check_against_reference(never_learns, 0.6), HasSubstr("update"));
}

TEST(Jpeg, EveryCropOfEverySizeKeepsItsColour) {
  std::vector<uint8_t> pixels(kImageValues);
  for (const auto& [width, height] : {std::pair(1, 1), std::pair(3, 900), std::pair(501, 375), std::pair(2001, 1499)}) {
    std::vector<uint8_t> rgb;
    for (int i = 0; i < width * height; ++i) rgb.insert(rgb.end(), {200, 100, 30});
    const std::vector<std::byte> file = encode_jpeg(rgb, width, height);
    for (uint64_t seed = 0; seed < 12; ++seed) {
      ASSERT_TRUE(decode_crop(file, seed, pixels));
      for (size_t i = 0; i < pixels.size(); i += 101) ASSERT_NEAR(pixels[i], rgb[i % 3], 3) << width << " " << seed;
    }
  }
  std::vector<float> values(kImageValues);
  normalize(pixels, values.data());
  EXPECT_NEAR(values[values.size() - 3], (200 / 255.0 - 0.485) / 0.229, 0.05);
  EXPECT_NEAR(values.back(), (30 / 255.0 - 0.406) / 0.225, 0.05);
}

TEST(Jpeg, AFileThatIsCutShortIsNotWhole) {
  const std::vector<std::byte> file = generate_jpeg(0);
  EXPECT_TRUE(is_whole_jpeg(file));
  for (const size_t bytes : {size_t{0}, size_t{100}, file.size() - 2000})
    EXPECT_FALSE(is_whole_jpeg(std::span(file).first(bytes)));
}

}  // namespace
