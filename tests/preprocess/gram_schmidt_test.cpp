#include "preprocess/gram_schmidt.h"

#include <cmath>
#include <numeric>

#include "preprocess/fusion_quality.h"
#include "preprocess/warp.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

using Vector = std::vector<double>;

/// Patches of differing brightness and colour, whose edges fall between the coarse pixels.
double ground(int band, int x, int y) {
  return 500 + (1000 * noise(9, x / 13, y / 11)) + (250 * noise(band, x / 13, y / 11));
}
double broad_band(int /*band*/, int x, int y) {
  return 40 + (0.2 * ground(0, x, y)) + (0.3 * ground(1, x, y)) + (0.5 * ground(2, x, y));
}

class GramSchmidt : public ::testing::Test {
 protected:
  preprocess::Sharpening fitted(preprocess::GramSchmidt variant = preprocess::GramSchmidt::adaptive) const {
    const preprocess::PairSample sample{read_all(*colours), read_all(*preprocess::resampled(pan, colours->grid()))};
    return preprocess::fit_sharpening({&sample, 1}, variant).value_or(preprocess::Sharpening{});
  }
  SourcePtr sharp() const { return preprocess::sharpened(preprocess::resampled(colours, fine), pan, fitted()); }

  Grid fine = utm_grid(240, 200, 1);
  SourcePtr truth = painted(fine, 3, ground);
  SourcePtr colours = preprocess::resampled(truth, utm_grid(60, 50, 4));
  SourcePtr pan = painted(fine, 1, broad_band);
};

Vector centred(std::span<const float> plane) {
  const double mean = std::accumulate(plane.begin(), plane.end(), 0.0) / static_cast<double>(plane.size());
  Vector values(plane.size());
  std::ranges::transform(plane, values.begin(), [&](float value) { return value - mean; });
  return values;
}

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

TEST_F(GramSchmidt, RecoversThePanchromaticResponse) {
  const preprocess::Sharpening fit = fitted();
  EXPECT_THAT(fit.weights, ::testing::Pointwise(::testing::DoubleNear(1e-4), Vector{0.2, 0.3, 0.5}));
  EXPECT_NEAR(fit.offset, 40, 0.05);
}

TEST_F(GramSchmidt, GainsAreEachBandsProjectionOnTheIntensity) {
  const Vector intensity = centred(read_all(*preprocess::resampled(pan, colours->grid())).values);
  const Block bands = read_all(*colours);
  const preprocess::Sharpening fit = fitted();
  for (int band = 0; band < 3; ++band) {
    EXPECT_NEAR(fit.gains[band], dot(centred(bands.plane(band)), intensity) / dot(intensity, intensity), 1e-4);
  }
}

TEST_F(GramSchmidt, TheResultsIntensityIsThePanchromaticImage) {
  const Block block = read_all(*sharp());
  for (int x = 0; x < 240; ++x) {
    ASSERT_NEAR(
        40 + (0.2 * value_at(block, 0, x, 77)) + (0.3 * value_at(block, 1, x, 77)) + (0.5 * value_at(block, 2, x, 77)),
        broad_band(0, x, 77), 0.1);
  }
}

TEST_F(GramSchmidt, ComesFarCloserToTheTruthThanUpsampling) {
  const Block expected = read_all(*truth);
  const auto error = [&](const Source& source) {
    return std::inner_product(expected.values.begin(), expected.values.end(), read_all(source).values.begin(), 0.0,
                              std::plus{}, [](float a, float b) { return (a - b) * (a - b); });
  };
  EXPECT_LT(error(*sharp()), 0.1 * error(*preprocess::resampled(colours, fine)));
}

TEST_F(GramSchmidt, TheBlockSizeChangesNoBit) {
  pan = painted(fine, 1, [](int band, int x, int y) { return x + y < 60 ? NAN : broad_band(band, x, y); });
  const SourcePtr source = sharp();
  EXPECT_TRUE(read_in_pieces(*source, 37).values == read_in_pieces(*source, 1024).values);
  EXPECT_FALSE(valid_at(read_all(*source), 10, 10));
}

TEST_F(GramSchmidt, AFlatPairStaysFlat) {
  colours = painted(colours->grid(), 3, [](int band, int, int) { return 100 * (band + 1); });
  pan = painted(fine, 1, [](int, int, int) { return 777; });
  EXPECT_NEAR(value_at(read_all(*sharp()), 2, 50, 50), 300, 1e-3);
}

TEST_F(GramSchmidt, TheClassicVariantSwapsTheBandsMeanForTheMatchedPanchromaticImage) {
  const auto mean_of_bands = [](const Block& block) {
    std::vector<float> mean(block.valid.size());
    for (std::size_t i = 0; i < block.values.size(); ++i) mean[i % mean.size()] += block.values[i] / 3;
    return centred(mean);
  };
  const Vector intensity = mean_of_bands(read_all(*colours));
  const Vector coarse_pan = centred(read_all(*preprocess::resampled(pan, colours->grid())).values);
  const double stretch = std::sqrt(dot(intensity, intensity) / dot(coarse_pan, coarse_pan));
  const Vector found = mean_of_bands(read_all(
      *preprocess::sharpened(preprocess::resampled(colours, fine), pan, fitted(preprocess::GramSchmidt::classic))));
  const Vector fine_pan = centred(read_all(*pan).values);
  for (std::size_t i = 0; i < found.size(); i += 97) ASSERT_NEAR(found[i], stretch * fine_pan[i], 0.05);
}

TEST(Q2n, FollowsItsDefinition) {
  const Window all{0, 0, 32, 32};
  const auto image = [](int bands, const Painter& paint) { return read_all(*painted(utm_grid(32, 32), bands, paint)); };
  for (const int bands : {1, 3, 4, 8}) {
    const Block reference = image(bands, noise);
    EXPECT_NEAR(preprocess::q2n(reference, reference, all), 1, 1e-9);
    // Doubling costs 2 * 2 / (1 + 4) once in brightness and once in contrast.
    EXPECT_NEAR(
        preprocess::q2n(reference, image(bands, [](int band, int x, int y) { return 2 * noise(band, x, y); }), all),
        0.64, 1e-6);
    EXPECT_LT(
        preprocess::q2n(reference, image(bands, [](int band, int x, int y) { return noise(band + 20, x, y); }), all),
        0.1);
  }
  // Multiplying by the quaternion i turns every pixel alike, which the index cannot see.
  const Block turned = image(4, [](int band, int x, int y) {
    return (band % 2 == 0 ? -1 : 1) * noise(band + (band % 2 == 0 ? 1 : -1), x, y);
  });
  EXPECT_NEAR(preprocess::q2n(image(4, noise), turned, all), 1, 1e-6);
}

}  // namespace
}  // namespace cropmap::testing
