#include "preprocess/shift_field.h"

#include <gtest/gtest.h>

#include "tests/support/sources.h"

namespace cropmap::testing {
namespace {

const Box kExtent{{0, 0}, {1000, 800}};

std::vector<preprocess::Shift> measured(int seed, Point (*truth)(Point)) {
  std::vector<preprocess::Shift> shifts;
  for (const Point at : lattice_over({20, 20, 960, 760}, 9)) {
    const auto draw = [&](int purpose) { return noise(seed, purpose, static_cast<int>(shifts.size())) - 0.5; };
    const bool blunder = draw(0) > 0.4;
    shifts.push_back({at, truth(at) + (Point{draw(1), draw(2)} * (blunder ? 8 : 0.05))});
  }
  return shifts;
}

TEST(ShiftField, FollowsConstantTiltedAndCurvedFieldsPastBlunders) {
  for (const auto truth :
       {+[](Point) { return Point{2, -1}; }, +[](Point at) { return Point{at.x / 500, -at.y / 900}; },
        +[](Point at) { return Point{std::sin(at.y / 160), std::cos(at.x / 200)}; }}) {
    for (int seed = 0; seed < 5; ++seed) {
      const preprocess::ShiftField field(measured(seed, truth), kExtent, true, 0.05);
      for (const Point at : lattice_over({100, 100, 800, 600}, 7))
        ASSERT_LT(length(field(at) - truth(at)), 0.05) << seed;
    }
  }
}

TEST(ShiftField, OneMeasurementHoldsEverywhere) {
  const preprocess::ShiftField field({{{10, 10}, {3, 4}}}, kExtent, true, 0.05);
  EXPECT_NEAR(length(field({5000, -70}) - Point{3, 4}), 0, 1e-4);
}

}  // namespace
}  // namespace cropmap::testing
