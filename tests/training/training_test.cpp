#include <cmath>

#include "tests/support/files.h"
#include "training/chip_sampler.h"
#include "training/region_split.h"
#include "training/schedule.h"
#include "training/scoring.h"
#include "training/thread_budget.h"

namespace cropmap::testing {
namespace {

training::LabelledGround ground_of(const Painter& image, const Painter& labels, int classes, int size = 200) {
  Progress silent;
  const Grid grid = utm_grid(size, size);
  return training::survey(painted(grid, 1, image), painted(grid, 1, labels), grid.window(), classes, silent);
}

double quilt(int /*band*/, int x, int y) { return ((x / 9) + (y / 7)) % 3; }

TEST(LabelledGround, LabelsOverBlankPixelsDoNotCount) {
  const auto ground =
      ground_of([](int, int x, int) { return x < 100 ? 1 : NAN; }, [](int, int x, int) { return x < 60 ? 0 : 1; }, 2);
  EXPECT_EQ(ground.totals(), (training::ClassCounts{60L * 200, 40L * 200}));
  const training::ChipSampler sampler(ground, 32, 0);
  for (int number = 0; number < 50; ++number) {
    const training::Chip chip = sampler.draw(number);
    ASSERT_EQ(chip.labels.valid, chip.image.valid);
  }
}

TEST(RegionSplit, HoldsOutAFifthInWholeRegionsThatTheTrainingSideCannotSee) {
  const training::Split split = training::split_by_region(ground_of(noise, quilt, 3), 0);
  const Block training = read_all(*split.training.labels);
  const Block validation = read_all(*split.validation.labels);
  int borders = 0;
  for (std::size_t i = 1; i < training.valid.size(); ++i) {
    ASSERT_NE(training.valid[i], validation.valid[i]);
    borders += static_cast<int>(validation.valid[i] != validation.valid[i - 1]);
  }
  EXPECT_NEAR(static_cast<double>(validation.valid_count()) / 40000, 0.21, 0.02);
  EXPECT_LT(borders, 40000 / 50);
}

TEST(RegionSplit, ASmallClassAppearsOnBothSides) {
  const auto ground =
      ground_of(noise, [](int, int x, int y) { return x > 40 && x < 60 && y > 40 && y < 60 ? 2 : x / 100; }, 3);
  for (int seed = 0; seed < 10; ++seed) {
    const training::Split split = training::split_by_region(ground, seed);
    EXPECT_GT(split.validation.totals()[2], 0);
    EXPECT_GE(split.training.totals()[2], split.validation.totals()[2]);
  }
}

TEST(ChipSampler, LabelsTurnWithTheirImage) {
  const training::ChipSampler sampler(
      ground_of([](int band, int x, int y) { return 10 * quilt(band, x, y); }, quilt, 3), 16, 0);
  for (int number = 0; number < 40; ++number) {
    const training::Chip chip = sampler.draw(number);
    for (std::size_t i = 0; i < chip.image.values.size(); ++i)
      ASSERT_EQ(std::round(chip.image.values[i] / 10), chip.labels.values[i]);
  }
}

TEST(Schedule, RestartsAfterCyclesThatGrowByHalf) {
  const training::Schedule schedule(2);
  EXPECT_NEAR(schedule.rate(0.2), 0.5, 1e-9);
  EXPECT_NEAR(schedule.rate(0.3999), 0, 1e-6);
  EXPECT_NEAR(schedule.rate(0.4001), 1, 1e-6);
  EXPECT_NEAR(schedule.rate(0.7), 0.5, 1e-9);
  EXPECT_NEAR(schedule.rate(1.2), 0, 1e-9);
}

TEST(EarlyStopping, StopsAfterTwoCyclesWithoutABetterScore) {
  training::EarlyStopping stopping;
  EXPECT_TRUE(stopping.record(0.6, false));
  EXPECT_FALSE(stopping.record(0.5, true));
  EXPECT_FALSE(stopping.record(0.6, true));
  EXPECT_FALSE(stopping.should_stop());
  EXPECT_FALSE(stopping.record(0.55, true));
  EXPECT_TRUE(stopping.should_stop());
}

TEST(ThreadBudget, FollowsTheCoresThatStepsGetAndTriesForAllAgain) {
  training::ThreadBudget budget(8);
  const auto run = [&](int seconds, double free_cores) {
    for (int step = 0; step < 4 * seconds; ++step)
      budget.record_step(0.25, 0.25 * std::min<double>(free_cores, budget.threads()));
    return budget.threads();
  };
  EXPECT_EQ(run(5, 7.6), 8);
  EXPECT_EQ(run(5, 3.1), 3);
  EXPECT_EQ(run(25, 8), 8);
}

/// One 1 x 1 convolution with the weights 0 and 1 scores the two classes as 0 and the pixel's value.
TEST(Learner, TheLossAndFirstStepFollowTheFormulas) {
  inference::Graph graph(1);
  graph.convolution({graph.input()}, {.name = "head", .outputs = 2});
  const auto learner = training::make_learner(graph, {{"head.weight", {{2, 1, 1, 1}, {0, 1}}}},
                                              {.device = {}, .weight_decay = 0.5, .class_weights = {1, 3}});
  training::Chip chip{{{0, 0, 4, 1}, 1}, {{0, 0, 4, 1}, 1}};
  chip.image.values = {-1, 0.5, 2, 9};
  chip.labels.values = {0, 1, 1, 0};
  chip.labels.valid = {1, 1, 1, 0};

  const auto crop = [](double value) { return 1 / (1 + std::exp(-value)); };
  const double cross_entropy = -(std::log(1 - crop(-1)) + (3 * std::log(crop(0.5))) + (3 * std::log(crop(2)))) / 7;
  const double mapped_crop = crop(-1) + crop(0.5) + crop(2);
  const double dice_other = ((2 * (1 - crop(-1))) + 1) / ((3 - mapped_crop) + 1 + 1);
  const double dice_crop = ((2 * (crop(0.5) + crop(2))) + 1) / (mapped_crop + 2 + 1);
  EXPECT_NEAR(learner->step(
                  1, [&](int) { return chip; }, 0.1),
              (0.7 * cross_entropy) + (0.3 * (1 - ((dice_other + dice_crop) / 2))), 1e-6);
  // AdamW first decays a weight, and then moves it by the whole learning rate.
  EXPECT_THAT(learner->weights()["head.weight"].values,
              ::testing::Pointwise(::testing::FloatNear(1e-5), {-0.1F, 1.05F}));
}

TEST(Learner, ATeachersProbabilitiesCountWithoutClassWeights) {
  inference::Graph graph(1);
  graph.convolution({graph.input()}, {.name = "head", .outputs = 2});
  const auto learner =
      training::make_learner(graph, {{"head.weight", {{2, 1, 1, 1}, {0, 1}}}}, {.device = {}, .class_weights = {1, 3}});
  training::Chip chip{{{0, 0, 2, 1}, 1}, {{0, 0, 2, 1}, 2}};
  chip.image.values = {1, 9};
  chip.labels.values = {0.25, 0, 0.75, 0};
  chip.labels.valid = {1, 0};

  const double crop = 1 / (1 + std::exp(-1));
  const double cross_entropy = -((0.25 * std::log(1 - crop)) + (0.75 * std::log(crop)));
  const auto dice = [](double mapped, double truth) { return ((2 * mapped * truth) + 1) / (mapped + truth + 1); };
  EXPECT_NEAR(learner->step(
                  1, [&](int) { return chip; }, 0),
              (0.7 * cross_entropy) + (0.3 * (1 - ((dice(1 - crop, 0.25) + dice(crop, 0.75)) / 2))), 1e-6);
}

TEST(PrecisionCost, IsTheMeanIouLostAndTheLargestRelativeChangeInArea) {
  training::Validation exact{postprocess::ConfusionMatrix(2), {1000, 50}};
  exact.scores.add(0, 0, 90);
  exact.scores.add(1, 1, 10);
  training::Validation lower{exact.scores, {1001, 49}};
  lower.scores.add(1, 0, 10);
  const inference::PrecisionCost cost = cost_of(lower, exact);
  EXPECT_DOUBLE_EQ(cost.mean_iou_lost, 1 - ((0.9 + 0.5) / 2));
  EXPECT_DOUBLE_EQ(cost.area_moved, 0.02);
}

}  // namespace
}  // namespace cropmap::testing
