#include "tiling/sliding_window.h"

#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <random>

#include "tests/support/files.h"
#include "tiling/decision.h"
#include "tiling/row_assembler.h"

namespace cropmap::testing {
namespace {

/// Class 1 has the probability of the tile's mean over a square round each pixel, padded with zeros as a network pads.
class BoxFilter : public Predictor {
 public:
  explicit BoxFilter(int radius, int batch = 1) : radius_(radius), batch_(batch) {}
  int class_count() const override { return 2; }
  int batch_size() const override { return batch_; }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results;
    for (const Block& tile : tiles) {
      Block& result = results.emplace_back(tile.window, 2);
      result.valid = tile.valid;
      for (int y = tile.window.y; y < tile.window.bottom(); ++y) {
        for (int x = tile.window.x; x < tile.window.right(); ++x) {
          const float mean = mean_around(tile, x, y);
          result.plane(0)[tile.window.offset(x, y)] = 1 - mean;
          result.plane(1)[tile.window.offset(x, y)] = mean;
        }
      }
    }
    return results;
  }

 private:
  float mean_around(const Block& tile, int x, int y) const {
    const Window box{x - radius_, y - radius_, (2 * radius_) + 1, (2 * radius_) + 1};
    const Window inside = box.intersection(tile.window);
    float sum = 0;
    for (int row = inside.y; row < inside.bottom(); ++row) {
      for (int column = inside.x; column < inside.right(); ++column) sum += value_at(tile, 0, column, row);
    }
    return sum / static_cast<float>(box.area());
  }

  int radius_;
  int batch_;
};

struct Map {
  std::vector<std::uint8_t> classes;
  std::vector<std::uint8_t> confidence;
  bool operator==(const Map&) const = default;
};

Map map_of(const Source& source, const Predictor& predictor, int tile, int overlap, std::size_t* predicted = nullptr) {
  const Grid& grid = source.grid();
  Map map;
  tiling::RowAssembler rows(grid.window(), [&](auto classes, auto confidence) {
    std::ranges::copy(classes, std::back_inserter(map.classes));
    std::ranges::copy(confidence, std::back_inserter(map.confidence));
  });
  const std::size_t count =
      tiling::classify(source, predictor, {{0, "a", {}, {}}, {9, "b", {}, {}}},
                       {grid.width, grid.height, tile, overlap, 8}, [&](const ClassBlock& block) { rows.add(block); });
  rows.finish();
  if (predicted != nullptr) *predicted = count;
  return map;
}

/// Each pixel's own value is its probability, so any gap, double count or misplaced weight shows.
void expect_identity(int width, int height, int tile, int overlap, int batch = 1) {
  SCOPED_TRACE(::testing::Message() << width << " x " << height << ", tile " << tile << ", overlap " << overlap);
  const auto percent = [&](int x, int y) {
    return noise(tile, x / 40, y / 40) < 0.3 ? -1 : 1 + (2 * static_cast<int>(50 * noise(0, x, y)));
  };
  const auto source = painted(utm_grid(width, height), 1,
                              [&](int, int x, int y) { return percent(x, y) < 0 ? NAN : percent(x, y) / 100.0; });
  Map expected;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int value = percent(x, y);
      const int winner = value > 50 ? 9 : 0;
      expected.classes.push_back(value < 0 ? kNoClass : winner);
      expected.confidence.push_back(value < 0 ? kNoClass : std::max(value, 100 - value));
    }
  }
  EXPECT_TRUE(map_of(*source, BoxFilter(0, batch), tile, overlap) == expected);
}

TEST(SlidingWindow, ReachesTheLastRowAndColumn) { expect_identity(600, 600, 512, 256); }

TEST(SlidingWindow, MapsScenesSmallerThanATile) {
  expect_identity(56, 67, 256, 32);
  expect_identity(1, 1, 256, 32);
  expect_identity(1, 5000, 256, 32);
  expect_identity(5000, 1, 256, 32);
}

TEST(SlidingWindow, WeightsAddUpToOneForAnyGeometry) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto upto = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
  for (int trial = 0; trial < 150; ++trial) {
    const int tile = 8 * upto(6);
    expect_identity(upto(150), upto(150), tile, upto((tile / 2) + 1) - 1, upto(3));
  }
}

TEST(SlidingWindow, TiledEqualsUntiledForAPaddedConvolution) {
  const auto stripes = painted(utm_grid(304, 200), 1, [](int, int x, int y) { return (x + y) % 23 < 9 ? 1 : 0; });
  const Map untiled = map_of(*stripes, BoxFilter(2), 512, 0);
  EXPECT_TRUE(map_of(*stripes, BoxFilter(2), 64, 16) == untiled);
  EXPECT_FALSE(map_of(*stripes, BoxFilter(2), 64, 0) == untiled);
}

TEST(SlidingWindow, TheNumberOfThreadsChangesNothing) {
  const auto source = painted(utm_grid(300, 200), 1, noise);
  const auto with = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return map_of(*source, BoxFilter(3), 32, 6); });
  };
  EXPECT_TRUE(with(1) == with(4));
}

TEST(SlidingWindow, SkipsTilesWithoutAValidPixel) {
  const auto one_pixel =
      painted(utm_grid(640, 640), 1, [](int, int x, int y) { return x == 300 && y == 300 ? 1 : NAN; });
  std::size_t predicted = 0;
  EXPECT_EQ(std::ranges::count(map_of(*one_pixel, BoxFilter(0), 64, 0, &predicted).classes, 9), 1);
  EXPECT_EQ(predicted, 1);
}

TEST(SlidingWindow, RefusesProbabilitiesThatAreNotNumbers) {
  Block block({0, 0, 1, 1}, 1);
  block.valid = {1};
  block.values = {NAN};
  EXPECT_THAT(refusal([&] { tiling::most_probable(block, block.window, {{}}); }), HasSubstr("gave no number"));
}

}  // namespace
}  // namespace cropmap::testing
