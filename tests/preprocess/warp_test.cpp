#include "preprocess/warp.h"

#include <cmath>
#include <numbers>

#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

using Warp = InTemporaryFolder;

TEST_F(Warp, MatchesGdalsCubicKernelUpAndDown) {
  const Grid grid = utm_grid(60, 60);
  const io::Dataset file = write_raster("a.tif", {grid}, noise);
  for (const int size : {240, 90, 24}) {
    std::vector<float> expected(static_cast<std::size_t>(size) * size);
    GDALRasterIOExtraArg cubic;
    INIT_RASTERIO_EXTRA_ARG(cubic);
    cubic.eResampleAlg = GRIORA_Cubic;
    ASSERT_EQ(
        file->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 60, 60, expected.data(), size, size, GDT_Float32, 0, 0, &cubic),
        CE_None);
    const Block block = read_all(*preprocess::resampled(painted(grid, 1, noise), utm_grid(size, size, 600.0 / size)));
    EXPECT_THAT(block.values, ::testing::Pointwise(::testing::FloatNear(1e-4), expected)) << size;
  }
}

TEST_F(Warp, GapsLeaveNoFringe) {
  const auto holed = painted(utm_grid(30, 30), 1, [](int, int x, int y) { return noise(0, x, y) < 0.4 ? NAN : 500; });
  const Block block = read_all(*preprocess::resampled(holed, utm_grid(120, 120, 2.5)));
  EXPECT_EQ(block.valid_count(), 16 * read_all(*holed).valid_count());
  for (std::size_t i = 0; i < block.values.size(); ++i) ASSERT_NEAR(block.values[i], 500 * block.valid[i], 1e-2);
}

TEST_F(Warp, TurnsASouthUpGridOver) {
  Grid south_up = utm_grid(4, 3);
  south_up.transform = {{500000, 10, 0, 6199970, 0, 10}};
  const auto rows = painted(south_up, 1, [](int, int, int y) { return y; });
  EXPECT_NEAR(value_at(read_all(*preprocess::resampled(rows, utm_grid(4, 3))), 0, 1, 0), 2, 1e-5);
}

Grid turned_grid(int size, double step, double angle, Point origin) {
  const double along = step * std::cos(angle);
  const double aside = step * std::sin(angle);
  return {size, size, {{origin.x, along, -aside, origin.y, aside, along}}, {}, {}};
}

TEST_F(Warp, ARampComesBackExactlyAtAnyAngleAndScale) {
  const auto ramp =
      painted({900, 900, {}, {}, {}}, 2, [](int band, int x, int y) { return (band == 0 ? x : y) + 0.5; });
  for (int seed = 0; seed < 12; ++seed) {
    const Grid grid = turned_grid(70, 0.2 + (3.5 * noise(seed, 0, 0)), 6.3 * noise(seed, 1, 0), {450, 450});
    const Block block = read_all(*preprocess::resampled(ramp, grid));
    for (int i = 0; i < 70; ++i) {
      const Point expected = grid.transform({i + 0.5, 69.5 - i});
      ASSERT_NEAR(value_at(block, 0, i, 69 - i), expected.x, 0.03) << seed;
      ASSERT_NEAR(value_at(block, 1, i, 69 - i), expected.y, 0.03) << seed;
    }
  }
}

TEST_F(Warp, TheWindowChangesNoBit) {
  const auto holed = painted({200, 200, {}, {}, {}}, 5, [](int band, int x, int y) {
    return noise(9, x / 30, y / 30) < 0.1 ? NAN : noise(band, x, y);
  });
  for (const double step : {0.25, 1.0, 2.7}) {
    const SourcePtr source = preprocess::resampled(holed, turned_grid(300, step, 0.21, {30, -20}));
    const Block whole = read_all(*source);
    const Block pieced = read_in_pieces(*source, 37);
    EXPECT_TRUE(whole.any_valid() && !whole.all_valid());
    EXPECT_TRUE(whole.values == pieced.values && whole.valid == pieced.valid) << step;
  }
}

TEST_F(Warp, TheSensorKernelPassesThreeTenthsAtTheNyquistFrequency) {
  const auto waves =
      painted(utm_grid(160, 160, 1), 1, [](int, int x, int) { return std::sin((x + 0.5) * std::numbers::pi / 4); });
  const Block block = read_all(*preprocess::resampled(waves, utm_grid(40, 40, 4), preprocess::Kernel::sensor));
  EXPECT_NEAR(value_at(block, 0, 20, 20), 0.3, 0.002);
}

}  // namespace
}  // namespace cropmap::testing
