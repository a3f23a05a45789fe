#include "preprocess/gram_schmidt.h"

#include <cmath>
#include <numeric>

#include "preprocess/resampled.h"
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
  SourcePtr sharp() const { return preprocess::sharpened(colours, pan, preprocess::fit_sharpening(colours, pan)); }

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
  const preprocess::Sharpening fit = preprocess::fit_sharpening(colours, pan);
  EXPECT_THAT(fit.weights, ::testing::Pointwise(::testing::DoubleNear(1e-4), Vector{0.2, 0.3, 0.5}));
  EXPECT_NEAR(fit.offset, 40, 0.05);
}

TEST_F(GramSchmidt, GainsAreEachBandsProjectionOnTheIntensity) {
  const Vector intensity = centred(read_all(*preprocess::resampled(pan, colours->grid())).values);
  const Block bands = read_all(*colours);
  const preprocess::Sharpening fit = preprocess::fit_sharpening(colours, pan);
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

TEST_F(GramSchmidt, APanchromaticImageOfOtherGroundIsRefused) {
  pan = painted(fine, 1, [](int, int x, int y) { return noise(5, x / 9, y / 9); });
  EXPECT_THAT(refusal([&] { sharp(); }), HasSubstr("same scene"));
  fine.transform.terms[0] += 9000;
  pan = painted(fine, 1, broad_band);
  EXPECT_THAT(refusal([&] { sharp(); }), HasSubstr("no valid ground in common"));
}

}  // namespace
}  // namespace cropmap::testing
