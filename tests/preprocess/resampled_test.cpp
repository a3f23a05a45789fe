#include "preprocess/resampled.h"

#include <cmath>

#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

using Resampling = InTemporaryFolder;

TEST_F(Resampling, MatchesGdalsCubicKernelUpAndDown) {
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

TEST(Resampled, GapsLeaveNoFringe) {
  const auto holed = painted(utm_grid(30, 30), 1, [](int, int x, int y) { return noise(0, x, y) < 0.4 ? NAN : 500; });
  const Block block = read_all(*preprocess::resampled(holed, utm_grid(120, 120, 2.5)));
  EXPECT_EQ(block.valid_count(), 16 * read_all(*holed).valid_count());
  for (std::size_t i = 0; i < block.values.size(); ++i) ASSERT_NEAR(block.values[i], 500 * block.valid[i], 1e-2);
}

TEST(Resampled, TurnsASouthUpGridOver) {
  Grid south_up = utm_grid(4, 3);
  south_up.transform = {{500000, 10, 0, 6199970, 0, 10}};
  const auto rows = painted(south_up, 1, [](int, int, int y) { return y; });
  EXPECT_NEAR(value_at(read_all(*preprocess::resampled(rows, utm_grid(4, 3))), 0, 1, 0), 2, 1e-5);
}

}  // namespace
}  // namespace cropmap::testing
