#include <cmath>

#include "tests/support/files.h"
#include "training/area_balance.h"
#include "training/learner.h"
#include "training/schedule.h"
#include "training/scoring.h"
#include "training/thread_budget.h"

namespace cropmap::testing {
namespace {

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
  EXPECT_TRUE(stopping.record(0.6, true));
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

TEST(AreaOffsets, UndoAKnownShiftOfTheOdds) {
  // The crop is wherever a value from -1 to 1 is over 0.6, and the model's log odds are 4 times that, plus 1.5 too
  // many.
  training::Answers answers;
  for (int step = 0; step < 2000; ++step) {
    const double value = (step / 1000.0) - 1;
    const auto crop = static_cast<float>(1 / (1 + std::exp(-((4 * (value - 0.6)) + 1.5))));
    answers.probabilities.insert(answers.probabilities.end(), {1 - crop, crop, 0});
    answers.truths.push_back(value > 0.6 ? 1 : 0);
  }
  const std::vector<float> offsets = training::area_offsets({&answers}, 3);
  EXPECT_NEAR(offsets[1] - offsets[0], -1.5, 0.02);
  EXPECT_EQ(offsets[2], 0);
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
