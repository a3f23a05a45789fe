#include "postprocess/accuracy.h"

#include <gtest/gtest.h>

#include "postprocess/area_estimate.h"

namespace cropmap::postprocess {
namespace {

TEST(ConfusionMatrix, ScoresFollowTheirDefinitions) {
  ConfusionMatrix matrix(3);
  for (const auto& [truth, mapped, count] :
       std::vector<std::array<int, 3>>{{0, 0, 20}, {0, 1, 5}, {1, 0, 10}, {1, 1, 15}}) {
    for (int i = 0; i < count; ++i) matrix.add(truth, mapped);
  }
  EXPECT_DOUBLE_EQ(matrix.kappa().value_or(0), (0.7 - 0.5) / (1 - 0.5));
  EXPECT_EQ(matrix.recall(1), 15.0 / 25);
  EXPECT_EQ(matrix.f1(1), 30.0 / 45);
  EXPECT_EQ(matrix.area_ratio(0), 30.0 / 25);
  EXPECT_EQ(matrix.f1(2), std::nullopt);
  EXPECT_DOUBLE_EQ(matrix.mean(&ConfusionMatrix::precision), ((20.0 / 30) + (15.0 / 20)) / 2);
}

TEST(AveragePrecision, IsThePrecisionAtEachStepOfRecall) {
  AveragePrecision ranking(2);
  ranking.add_winner(0, 0, 0.9);
  ranking.add_winner(0, 0, 0.6);
  ranking.add_winner(1, 0, 0.65);
  ranking.add_winner(1, 1, 0.8);
  // Class 1 is ranked 0.8 (true), 0.4, 0.35 (true) and 0.1.
  EXPECT_DOUBLE_EQ(ranking.of(1).value_or(0), (1 + (2.0 / 3)) / 2);
}

std::vector<Check> checks_of(const std::vector<std::vector<int>>& counts) {
  std::vector<Check> checks;
  for (int mapped = 0; mapped < std::ssize(counts); ++mapped) {
    for (int reference = 0; const int count : counts[mapped]) checks.insert(checks.end(), count, {mapped, reference++});
  }
  return checks;
}

void expect_near(const std::optional<Estimate>& found, double value, double margin, double tolerance) {
  EXPECT_NEAR(found.value_or(Estimate{}).value, value, tolerance);
  EXPECT_NEAR(found.value_or(Estimate{}).margin.value_or(0), margin, tolerance);
}

TEST(AreaEstimate, ReproducesOlofssonsWorkedExample) {
  const AreaEstimate estimate =
      estimate_areas({{0, {0, 18000}}, {1, {0, 13500}}, {2, {0, 288000}}, {3, {0, 580500}}},
                     checks_of({{66, 0, 5, 4}, {0, 55, 8, 12}, {1, 0, 153, 11}, {2, 1, 9, 313}}));
  const std::vector<std::array<double, 6>> published{{21157.8, 6157.6, 0.8800, 0.0740, 0.7487, 0.2133},
                                                     {11686.2, 3755.8, 0.7333, 0.1008, 0.8472, 0.2544},
                                                     {285769.9, 15509.8, 0.9273, 0.0397, 0.9345, 0.0343},
                                                     {581386.2, 16281.7, 0.9631, 0.0205, 0.9616, 0.0184}};
  for (const auto& [value, own] : estimate.classes) {
    const auto& row = published.at(value);
    expect_near(own.area, row[0], row[1], 0.05);
    expect_near(own.users_accuracy, row[2], row[3], 5e-5);
    expect_near(own.producers_accuracy, row[4], row[5], 5e-5);
  }
  EXPECT_EQ(estimate.classes.size(), 4);
  expect_near(estimate.overall_accuracy, 0.946512, 0.018484, 1e-6);
}

TEST(AreaEstimate, AStratumWithOnePointWidensTheIntervalsOrRulesThemOut) {
  const std::vector<Check> checks = checks_of({{10, 0}, {0, 1}});
  expect_near(estimate_areas({{0, {0, 990}}, {1, {0, 10}}}, checks).classes.at(0).area, 990, 10, 1e-9);
  const AreaEstimate doubtful = estimate_areas({{0, {0, 900}}, {1, {0, 100}}}, checks);
  EXPECT_EQ(doubtful.classes.at(1).area.value, 100);
  EXPECT_EQ(doubtful.classes.at(0).area.margin, std::nullopt);
  EXPECT_EQ(doubtful.thin_strata, std::vector{1});
  EXPECT_TRUE(estimate_areas({{0, {0, 900}}, {2, {0, 100}}}, checks).classes.empty());
}

}  // namespace
}  // namespace cropmap::postprocess
