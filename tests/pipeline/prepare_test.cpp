#include "pipeline/scene.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

using Prepare = InTemporaryFolder;

TEST_F(Prepare, ReflectanceIsStoredTimesTenThousandAndZeroMeansOnlyNodata) {
  write_raster("in.tif", {utm_grid(4, 1), 1, GDT_Float32, -10000, {"NIR"}},
               [](int, int x, int) { return std::array{0.0, 0.12346, 1.2, -10000.0}.at(x); });
  run_json("prepare in.tif -o out.tif");
  EXPECT_EQ(read_band("out.tif"), (std::vector<double>{1, 1235, 12000, 0}));
  const io::Dataset file = open_with_gdal("out.tif");
  GDALRasterBand& band = *file->GetRasterBand(1);
  EXPECT_EQ(band.GetRasterDataType(), GDT_UInt16);
  EXPECT_EQ(band.GetScale(), 1e-4);
  EXPECT_EQ(band.GetNoDataValue(), 0);
  EXPECT_STREQ(band.GetDescription(), "nir");
}

TEST_F(Prepare, ValuesThatAreNotReflectanceSurvive) {
  for (const auto& [type, factor] :
       {std::pair(GDT_UInt16, 60000.0), std::pair(GDT_Int16, -900.0), std::pair(GDT_Float32, 350.5)}) {
    write_raster("in.tif", {utm_grid(600, 20), 2, type},
                 [&](int band, int x, int y) { return 1 + (factor * noise(band, x, y)); });
    run_json("prepare in.tif -o out.tif --overwrite");
    EXPECT_TRUE(read_band("out.tif", 2) == read_band("in.tif", 2)) << factor;
  }
}

TEST_F(Prepare, ASharpenedFileReadsAsThePairDoes) {
  run_json("simulate -o sim --size 600");
  run_json("prepare sim/ms.tif --pan sim/pan.tif -o sharp.tif");
  Progress silent;
  const SourcePtr pair = pipeline::open_scene({"sim/ms.tif", "sim/pan.tif", {}, {}}, silent);
  const SourcePtr file = pipeline::open_scene({"sharp.tif", "", {}, {}}, silent);
  EXPECT_EQ(file->grid().transform, pair->grid().transform);
  EXPECT_EQ(describe(file->info().bands), "blue (485 nm), green (555 nm), red (660 nm), nir (830 nm)");
  EXPECT_TRUE(file->info().simulated);
  const Block stored = read_all(*file);
  const Block streamed = read_all(*pair);
  for (std::size_t i = 0; i < stored.values.size(); ++i)
    ASSERT_NEAR(stored.values[i], std::max(streamed.values[i], 1e-4F), 0.51e-4);
}

}  // namespace
}  // namespace cropmap::testing
