#include "tiling/symmetries.h"

#include <cmath>

#include "core/symmetry.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

/// Answers with each pixel's right-hand neighbour, for one width of tile.
class LooksRight final : public Predictor {
 public:
  explicit LooksRight(int width) : width_(width) {}

  int class_count() const override { return 1; }
  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results(tiles.begin(), tiles.end());
    for (Block& result : results) {
      EXPECT_EQ(result.window.width, width_);
      std::ranges::rotate(result.values, result.values.begin() + 1);
    }
    return results;
  }

 private:
  int width_;
};

TEST(Symmetries, EachIsUndoneByItsInverse) {
  const Block block = read_all(
      *painted(utm_grid(5, 3), 2, [](int band, int x, int y) { return x == 1 && y == 0 ? NAN : noise(band, x, y); }));
  for (unsigned number = 0; number < Symmetry::kCount; ++number) {
    const Block back = Symmetry{number}.inverse().applied_to(Symmetry{number}.applied_to(block));
    EXPECT_EQ(back.values, block.values);
    EXPECT_EQ(back.valid, block.valid);
  }
}

TEST(Symmetries, LookingRightBecomesTheMeanOfFourNeighbours) {
  for (const int height : {7, 4}) {
    const Block tile = read_all(*painted(utm_grid(7, height), 1, noise));
    const auto predictor = tiling::over_symmetries(
        [](const Window& size) { return std::make_unique<LooksRight>(size.width); }, tile.window);
    const double expected = (noise(0, 1, 1) + noise(0, 3, 1) + noise(0, 2, 0) + noise(0, 2, 2)) / 4;
    EXPECT_NEAR(value_at(predictor->predict({&tile, 1})[0], 0, 2, 1), expected, 1e-6);
  }
}

}  // namespace
}  // namespace cropmap::testing
