#include <cmath>
#include <numeric>

#include "tests/support/files.h"
#include "training/chip_sampler.h"
#include "training/corruptions.h"
#include "training/photometry.h"

namespace cropmap::testing {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;
using training::Augmentation;

double quilt(int /*band*/, int x, int y) { return ((x / 9) + (y / 7)) % 3; }

inference::Contract contract_of(int bands, BandStatistics statistics = {1000, 100, 800, 1200}) {
  inference::Contract contract;
  contract.bands.resize(bands);
  contract.statistics.assign(bands, statistics);
  return contract;
}

training::ChipSampler sampler_of(const Painter& image, const Painter& labels, const inference::Contract& contract,
                                 const training::Sampling& sampling) {
  Progress silent;
  const Grid grid = utm_grid(200, 200);
  return {training::survey(painted(grid, static_cast<int>(contract.bands.size()), image), painted(grid, 1, labels), 3,
                           silent),
          contract, sampling};
}

TEST(ChipSampler, LabelsAndNodataTurnWithTheirImage) {
  // The first two bands say where each pixel came from, and the third that nodata has not darkened it.
  const auto is_hole = [](int x, int y) { return x / 10 % 5 == 0 && y / 10 % 5 == 0; };
  const auto sampler = sampler_of(
      [&](int band, int x, int y) { return is_hole(x, y) ? NAN : std::array{1.0 * x, 1.0 * y, 5.0}.at(band); }, quilt,
      contract_of(3), {.chip_size = 16, .augmentation = Augmentation::named({"flips", "rotation", "scale"})});
  int wrong = 0;
  int between_pixels = 0;
  for (int number = 0; number < 100; ++number) {
    const auto [image, labels] = sampler.draw(number);
    ASSERT_EQ(labels.valid, image.valid);
    for (std::size_t i = 0; i < image.valid.size(); ++i) {
      ASSERT_NEAR(image.plane(2)[i], 5 * image.valid[i], 1e-5);
      const auto x = static_cast<int>(std::lround(image.plane(0)[i]));
      const auto y = static_cast<int>(std::lround(image.plane(1)[i]));
      wrong += image.valid[i] != 0 && labels.values[i] != quilt(0, x, y) ? 1 : 0;
      between_pixels += std::abs(image.plane(0)[i] - static_cast<float>(x)) > 0.1 ? 1 : 0;
    }
  }
  // Only beside a hole's corner is the blend not the place itself.
  EXPECT_LT(wrong, 20);
  EXPECT_GT(between_pixels, 10000);
}

TEST(ChipSampler, APatchHasTheLabelOfItsCentreAndClassesAreDrawnAsBalanced) {
  const auto classes = [](int, int x, int y) { return noise(0, x, y) < 0.09 ? 1 : 0; };
  inference::Contract contract = contract_of(1);
  contract.task = inference::Task::patches;
  for (const auto& [balance, share] :
       {std::pair(0.0, 0.09), std::pair(0.5, 0.3 / (0.3 + std::sqrt(0.91))), std::pair(1.0, 0.5)}) {
    const auto sampler =
        sampler_of(classes, classes, contract, {8, balance, Augmentation::named({"flips", "rotation", "scale"})});
    double rare = 0;
    for (int number = 0; number < 2000; ++number) {
      const auto [image, labels] = sampler.draw(number);
      ASSERT_EQ(labels.valid, std::vector<std::uint8_t>{1});
      ASSERT_EQ(labels.values[0], image.values[(4 * 8) + 4]);
      rare += labels.values[0];
    }
    EXPECT_NEAR(rare / 2000, share, 0.03);
  }
}

TEST(Augmentation, DoesTheSameToCountsAndToReflectanceAndLeavesNodataEmpty) {
  const auto image = [](int band, int x, int y) { return x % 23 == 0 ? NAN : noise(band, x, y); };
  const training::Sampling sampling{.chip_size = 16, .augmentation = Augmentation::named({"paper"})};
  const auto counts = sampler_of(image, quilt, contract_of(6, {30000, 5000, 20000, 40000}), sampling);
  const auto reflectance = sampler_of(image, quilt, contract_of(6, {0.3, 0.05, 0.2, 0.4}), sampling);
  for (int number = 0; number < 30; ++number) {
    const Block chip = counts.draw(number).image;
    EXPECT_THAT(chip.values, Pointwise(FloatNear(1e-4), reflectance.draw(number).image.values));
    Block cleared = chip;
    cleared.clear_invalid();
    EXPECT_EQ(cleared.values, chip.values);
  }
}

TEST(Photometry, FollowsTheFormulasAndLeavesIndicesAlone) {
  const std::vector<Band> bands{{"red"}, {"nir"}, {"ndvi"}};
  const auto after = [](const std::function<void(Block&)>& change) {
    Block image({0, 0, 3, 1}, 3);
    image.values = {100, 300, 0, 500, 900, 0, 0.5, 0.25, 0};
    image.valid = {1, 1, 0};
    change(image);
    return image.values;
  };
  const auto are = [](const std::vector<float>& values) { return Pointwise(FloatNear(1e-3), values); };
  EXPECT_THAT(after([&](Block& image) { training::brighten(image, bands, [](int) { return 1.5F; }); }),
              are({150, 450, 0, 750, 1350, 0, 0.5, 0.25, 0}));
  EXPECT_THAT(after([&](Block& image) { training::saturate(image, bands, 0.5); }),
              are({200, 450, 0, 400, 750, 0, 0.5, 0.25, 0}));
  EXPECT_THAT(after([](Block& image) { training::change_contrast(image, 2); }),
              are({0, 400, 0, 300, 1100, 0, 0.625, 0.125, 0}));
  EXPECT_THAT(after([](Block& image) { training::box_blur(image, 3); }),
              are({200, 200, 0, 700, 700, 0, 0.375, 0.375, 0}));
  const float moved = 200 * std::exp(-0.5F) / (1 + std::exp(-0.5F));
  EXPECT_NEAR(after([](Block& image) { training::blur(image, 1); })[0], 100 + moved, 1e-2);
  EXPECT_NEAR(after([](Block& image) { training::sharpen(image, 2); })[0], 100 - moved, 1e-2);
}

TEST(Corruptions, ChangeAScenesPixelsWhateverTheWindowAndTheStrongOnesMore) {
  const SourcePtr image = painted(
      utm_grid(70, 50), 4, [](int band, int x, int y) { return x == y ? NAN : 800 + (400 * noise(band, x, y)); });
  const Block clean = read_all(*image);
  std::map<std::string, double> changes;
  for (const training::Corruption& corruption : training::corruptions()) {
    const SourcePtr spoilt = corruption.applied_to(image, contract_of(4).statistics);
    const Block whole = read_all(*spoilt);
    EXPECT_THAT(read_in_pieces(*spoilt, 16).values, Pointwise(FloatNear(0.01), whole.values)) << corruption.kind;
    EXPECT_EQ(whole.valid, clean.valid);
    const double change = std::inner_product(whole.values.begin(), whole.values.end(), clean.values.begin(), 0.0,
                                             std::plus{}, [](float a, float b) { return std::abs(a - b); });
    EXPECT_GT(change, std::exchange(changes[corruption.kind], change)) << corruption.kind;
  }
  EXPECT_EQ(changes.size(), 5);
}

}  // namespace
}  // namespace cropmap::testing
