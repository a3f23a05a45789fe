#include <atomic>
#include <cmath>
#include <set>

#include "io/crs.h"
#include "preprocess/bands.h"
#include "tests/support/files.h"
#include "training/dealing.h"
#include "training/ground_store.h"
#include "training/label_shift.h"
#include "training/region_split.h"
#include "training/trained_ground.h"

namespace cropmap::testing {
namespace {

using training::ClassCounts;
using training::LabelledGround;
using training::Split;

double quilt(int /*band*/, int x, int y) { return ((x / 9) + (y / 7)) % 3; }

LabelledGround ground_of(const std::vector<Grid>& grids, const Painter& labels = quilt,
                         const std::vector<std::string>& dates = {}) {
  LabelledGround ground{{}, 3, {}};
  for (int scene = 0; const Grid& grid : grids) {
    const auto image = preprocess::described(
        painted(grid, 1, noise), [&](SourceInfo& info) { set_time(info, dates.empty() ? "" : dates[scene]); });
    ground.scenes.push_back({image, painted(grid, 1, labels)});
    for (const Window& window : split(grid.window(), ground.cell_size)) ground.cells.push_back({scene, window});
    ++scene;
  }
  Progress silent;
  return survey(ground, silent);
}

Grid grid_at(int column, int side = 200) { return utm_grid(side, side).part({column, 0, side, side}); }

/// The share of the training labels of any scene that lie under a validation label of any scene.
double leak_in(const Split& split) {
  double leaked = 0;
  for (const training::LabelledScene& scene : split.training.scenes) {
    const Block own = read_all(*scene.labels);
    for (const training::LabelledScene& other : split.validation.scenes) {
      const Block held = read_all(*other.labels);
      const io::Reprojection change(scene.labels->grid().crs, other.labels->grid().crs);
      const Affine to_other = other.labels->grid().transform.inverse();
      for (const Window& pixel : cropmap::split(own.window, 1)) {
        const Point place = to_other(change.forward(scene.labels->grid().transform(centre_of(pixel))));
        const Window there =
            Window{static_cast<int>(std::floor(place.x)), static_cast<int>(std::floor(place.y)), 1, 1}.intersection(
                held.window);
        leaked += !there.empty() && valid_at(own, pixel.x, pixel.y) && valid_at(held, there.x, there.y) ? 1 : 0;
      }
    }
  }
  return leaked / static_cast<double>(training::sum(split.training.totals()));
}

TEST(LabelledGround, LabelsOverBlankPixelsDoNotCount) {
  Progress silent;
  const Grid grid = utm_grid(200, 200);
  const auto image = painted(grid, 1, [](int, int x, int) { return x < 100 ? 1 : NAN; });
  EXPECT_EQ(
      training::survey(image, painted(grid, 1, [](int, int x, int) { return x < 60 ? 0 : 1; }), 2, silent).totals(),
      (ClassCounts{60L * 200, 40L * 200}));
}

TEST(RegionSplit, HoldsOutAFifthInWholeRegionsThatTheTrainingSideCannotSee) {
  const Split split = split_ground(ground_of({grid_at(0)}), 1, 0).front();
  const Block training = read_all(*split.training.scenes[0].labels);
  const Block validation = read_all(*split.validation.scenes[0].labels);
  int borders = 0;
  for (std::size_t i = 1; i < training.valid.size(); ++i) {
    ASSERT_NE(training.valid[i], validation.valid[i]);
    borders += static_cast<int>(validation.valid[i] != validation.valid[i - 1]);
  }
  EXPECT_NEAR(static_cast<double>(validation.valid_count()) / 40000, 0.2, 0.02);
  EXPECT_EQ(training::sum(split.validation.totals()), validation.valid_count());
  EXPECT_LT(borders, 40000 / 50);
}

TEST(RegionSplit, ASmallClassAppearsOnBothSides) {
  const auto ground =
      ground_of({grid_at(0)}, [](int, int x, int y) { return x > 20 && x < 40 && y > 20 && y < 40 ? 2 : x / 100; });
  for (int seed = 0; seed < 10; ++seed) {
    const Split split = split_ground(ground, 1, seed).front();
    EXPECT_GT(split.validation.totals()[2], 0);
    EXPECT_GE(split.training.totals()[2], split.validation.totals()[2]);
  }
}

TEST(RegionSplit, TheSameGroundOnOtherDatesAndGridsStaysOnOneSide) {
  Grid in_degrees = grid_at(0);
  in_degrees.crs = io::geographic_crs();
  const Point corner = io::Reprojection(grid_at(0).crs, in_degrees.crs).forward(grid_at(0).transform({3, 3}));
  in_degrees.transform = {{corner.x, 1.3e-4, 0, corner.y, 0, -0.9e-4}};
  const Split split = split_ground(ground_of({grid_at(0), grid_at(13), in_degrees}), 1, 0).front();
  EXPECT_EQ(split.held_out, "held-out regions");
  // Pixels of unlike grids straddle the borders.
  EXPECT_LT(leak_in(split), 0.004);
  EXPECT_EQ(leak_in(split_ground(ground_of({grid_at(0), grid_at(13)}), 1, 0).front()), 0);
}

TEST(RegionSplit, HoldsOutWholeAcquisitionsLessTheGroundThatOthersShow) {
  std::vector<Grid> grids(8);
  std::ranges::generate(grids, [column = 0]() mutable { return grid_at(column += 90, 100); });
  const std::vector<std::string> dates{"2021-04-01", "2021-04-01", "2021-04-06", "2021-04-06",
                                       "2021-04-11", "2021-04-11", "2021-04-16", "2021-04-16"};
  const Split split = split_ground(ground_of(grids, quilt, dates), 1, 0).front();
  EXPECT_EQ(split.held_out, "whole acquisitions");
  std::set<std::string> held;
  for (const training::Cell& cell : split.validation.cells) held.insert(dates[cell.scene]);
  EXPECT_EQ(held.size(), 1);
  for (const training::Cell& cell : split.training.cells) ASSERT_FALSE(held.contains(dates[cell.scene]));
  EXPECT_EQ(leak_in(split), 0);
}

TEST(RegionSplit, EachPixelIsValidatedInExactlyOneFold) {
  std::vector<int> times(40000);
  for (const Split& split : split_ground(ground_of({grid_at(0)}), 4, 0)) {
    std::ranges::transform(times, read_all(*split.validation.scenes[0].labels).valid, times.begin(), std::plus{});
    EXPECT_NEAR(training::sum(split.validation.totals()), 10000, 1000);
    EXPECT_EQ(training::sum(split.validation.totals()) + training::sum(split.training.totals()), 40000);
  }
  EXPECT_THAT(times, ::testing::Each(1));
}

TEST(Dealing, GivesEachPartItsShareOfEveryClass) {
  const std::vector shares{0.7, 0.2, 0.1};
  for (int seed = 0; seed < 10; ++seed) {
    std::vector<ClassCounts> lots(120, ClassCounts(3));
    ClassCounts totals;
    for (int lot = 0; lot < 120; ++lot) {
      lots[lot][lot % 6 == 0 ? 2 : lot % 2] = static_cast<int>(50 + (100 * noise(seed, lot, 0)));
      training::add_to(totals, lots[lot]);
    }
    std::vector<ClassCounts> hands(3);
    for (int lot = 0; const int part : training::deal(lots, shares, seed)) training::add_to(hands[part], lots[lot++]);
    for (int cell = 0; cell < 9; ++cell)
      EXPECT_NEAR(static_cast<double>(hands[cell / 3][cell % 3]) / static_cast<double>(totals[cell % 3]),
                  shares[cell / 3], 0.03);
  }
}

TEST(TrainedGround, IsExactlyTheTrainingSideAndIsFoundFromAnotherGrid) {
  const Split split = split_ground(ground_of({grid_at(0)}), 1, 0).front();
  const auto records = record_ground(split.training);
  const SourcePtr other = painted(grid_at(50), 1, noise);
  Block unseen = read_all(*other);
  training::trained_ground_eraser(records, other->info())(unseen);
  const Block trained = split.training.scenes[0].labels->read({50, 0, 200, 200});
  EXPECT_TRUE(std::ranges::equal(unseen.valid, trained.valid, std::not_equal_to{}));

  Grid nowhere = grid_at(0);
  nowhere.crs.clear();
  const auto without_crs = record_ground(ground_of({nowhere}));
  EXPECT_TRUE(training::trained_ground_eraser(without_crs, painted(nowhere, 1, noise)->info()));
  EXPECT_FALSE(training::trained_ground_eraser(without_crs, painted(nowhere.part({0, 0, 150, 200}), 1, noise)->info()));
}

using GroundStore = InTemporaryFolder;

TEST_F(GroundStore, ReadsOnlyTheGroundNearLabelsOnceAndGivesItBackExactly) {
  const Grid grid = utm_grid(3000, 2001);
  std::atomic<int> pixels_read = 0;
  const Painter paint = [](int band, int x, int y) { return (x + y) % 17 == 0 ? NAN : noise(band, x, y); };
  const auto image = painted(grid, 3, [&](int band, int x, int y) {
    pixels_read += band == 0 ? 1 : 0;
    return paint(band, x, y);
  });
  const auto codes = painted(grid, 1, [](int, int x, int y) { return x >= 500 && x < 530 && y > 1980 ? 7 : NAN; });
  Progress silent;
  const auto kept = training::GroundStore(".").add(*image, *codes, grid.window(), 64, silent);
  const Window near{436, 1917, 158, 90};
  EXPECT_EQ(kept.image->read(near).values, painted(grid, 3, paint)->read(near).values);
  EXPECT_EQ(kept.observed->read(near).valid, painted(grid, 3, paint)->read(near).valid);
  EXPECT_EQ(kept.codes->read(near).values, codes->read(near).values);
  EXPECT_LT(pixels_read, 200 * 200);
  EXPECT_TRUE(files_here().empty());
}

TEST(LabelShift, IsFoundWhereThereIsOneAndNowhereElse) {
  const Grid grid = utm_grid(400, 400);
  for (int seed = 0; seed < 8; ++seed) {
    const auto field = [=](int x, int y) {
      return std::floor(4 * noise(seed, (x + 100 + (y / 9)) / 23, (y + 100) / 31));
    };
    const Corner shift{(seed % 4 * 3) - 4, 5 - seed};
    const auto image = painted(grid, 2, [&](int band, int x, int y) {
      return std::sin((band + 1) * field(x - shift.x, y - shift.y)) + noise(band + seed, x, y);
    });
    const auto find = [&](const Painter& labels) {
      return training::find_label_shift(*image, *painted(grid, 1, labels), split(grid.window(), 256), false);
    };
    EXPECT_EQ(find([&](int, int x, int y) { return field(x, y); }), shift);
    EXPECT_EQ(find([&](int, int x, int y) { return field(x - shift.x, y - shift.y); }), std::nullopt);
    // Polygons are often drawn well inside their fields.
    EXPECT_EQ(find([&](int, int x, int y) {
                const auto at = [&](int across, int down) { return field(x - shift.x + across, y - shift.y + down); };
                return at(-4, -4) == at(4, 4) && at(4, -4) == at(-4, 4) && at(4, 4) == at(4, -4) ? 1 + at(0, 0) : NAN;
              }),
              std::nullopt);
  }
}

}  // namespace
}  // namespace cropmap::testing
