#include <numeric>

#include "pipeline/scene/scene.h"
#include "preprocess/warp.h"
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
                 [scale = factor](int band, int x, int y) { return 1 + (scale * noise(band, x, y)); });
    run_json("prepare in.tif -o out.tif --overwrite");
    EXPECT_TRUE(read_band("out.tif", 2) == read_band("in.tif", 2)) << factor;
  }
}

TEST_F(Prepare, ASharpenedFileReadsAsThePairDoes) {
  run_json("simulate --sensor pair -o sim --size 600");
  run_json("prepare sim/ms.tif --pan sim/pan.tif -o sharp.tif");
  Progress silent;
  const SourcePtr pair =
      pipeline::open_scene({.path = "sim/ms.tif", .fusion = {"sim/pan.tif"}}, silent).rounded_image();
  const SourcePtr file = pipeline::open_scene({"sharp.tif"}, silent).image;
  EXPECT_EQ(file->grid().transform, pair->grid().transform);
  EXPECT_EQ(describe(file->info().bands), "blue (492 nm), green (555 nm), red (665 nm), nir (822 nm)");
  EXPECT_TRUE(file->info().simulated);
  EXPECT_TRUE(read_all(*file).values == read_all(*pair).values);
}

TEST_F(Prepare, BandsThatLineUpAreLeftAlone) {
  run_json("simulate -o sim --size 1536 --seed 1 --no-truth --unpacked");
  EXPECT_FALSE(run_json("info sim --dem sim/dem.tif")["details"].contains("band_shifts"));
}

TEST_F(Prepare, ABandThatLiesOffTheOthersIsMovedBack) {
  run_json("simulate --sensor pair -o sim --size 800");
  EXPECT_FALSE(run_json("prepare sim/ms.tif --pan sim/pan.tif -o aligned.tif")["details"].contains("band_shifts"));
  const SourcePtr truth = open_image("sim/truth.tif");
  const Grid grid = open_image("sim/ms.tif")->grid();
  Grid off = grid;
  off.transform.terms[0] += 1.5 * 3.2;
  const std::array views{read_all(*open_image("sim/ms.tif")),
                         read_all(*preprocess::resampled(truth, off, preprocess::Kernel::sensor))};
  for (int shifted = 0; shifted < 4; ++shifted) {
    write_raster("ms.tif", {grid, 4, GDT_Float32, 0},
                 [&](int band, int x, int y) { return value_at(views.at(band == shifted ? 1 : 0), band, x, y); });
    const nlohmann::json found =
        run_json("prepare ms.tif --pan sim/pan.tif -o out.tif --overwrite")["details"]["band_shifts"];
    ASSERT_EQ(found.size(), 1U) << shifted;
    EXPECT_EQ(found[0]["band"], shifted + 1);
    EXPECT_NEAR(found[0]["shift_pixels"][0], 1.5, 0.1);
    const auto error = [&](const char* path) {
      const Window inner{20, 20, 760, 760};
      const Block image = open_image(path)->read(inner);
      return std::transform_reduce(image.values.begin(), image.values.end(), truth->read(inner).values.begin(), 0.0,
                                   std::plus{}, [](float a, float b) { return std::abs(a - b); });
    };
    EXPECT_LT(error("out.tif"), 1.05 * error("aligned.tif")) << shifted;
  }
}

TEST_F(Prepare, APanchromaticImageOfOtherGroundIsRefused) {
  run_json("simulate --sensor pair -o a --size 400 --seed 1");
  run_json("simulate --sensor pair -o b --size 400 --seed 2");
  expect_refusal("prepare a/ms.tif --pan b/pan.tif -o out.tif", "same scene");
  write_raster("far.tif", {utm_grid(400, 400, 0.8)}, noise);
  expect_refusal("prepare a/ms.tif --pan far.tif -o out.tif", "no valid ground in common");
}

TEST_F(Prepare, ReprojectionPutsEachPixelWhereProjDoes) {
  const Grid grid = utm_grid(300, 200);
  write_raster("in.tif", {grid, 2}, [](int band, int x, int y) { return 1000.5 + (band == 0 ? x : y); });
  for (const char* crs : {"EPSG:4326", "3857", "EPSG:32633"}) {
    run_json(std::string("prepare in.tif -o out.tif --overwrite --crs ") + crs);
    const SourcePtr out = open_image("out.tif");
    EXPECT_NEAR(out->grid().resolution().value_or(0), 10, 0.05);
    const OGRSpatialReference from = io::spatial_reference(out->grid().crs);
    const OGRSpatialReference to = io::spatial_reference(grid.crs);
    Point place = out->grid().transform({100.5, 80.5});
    std::unique_ptr<OGRCoordinateTransformation>(OGRCreateCoordinateTransformation(&from, &to))
        ->Transform(1, &place.x, &place.y);
    const Block block = out->read({100, 80, 1, 1});
    EXPECT_NEAR(block.values[0] - 1000, grid.transform.inverse()(place).x, 0.01) << crs;
    EXPECT_NEAR(block.values[1] - 1000, grid.transform.inverse()(place).y, 0.01) << crs;
  }
  expect_refusal("prepare in.tif -o new.tif --crs nowhere", "--crs takes");
}

TEST_F(Prepare, AClipInAnotherCrsKeepsItsPixelsAndAMaskDropsThem) {
  const Grid grid = utm_grid(300, 200);
  write_raster("in.tif", {grid, 1, GDT_UInt16}, [](int, int x, int y) { return 1 + x + (300 * y); });
  write_features("area.gpkg", grid, {{box_wkt({40, 50, 100, 30}), ""}}, 4326);
  run_json("prepare in.tif --clip area.gpkg -o clipped.tif");
  const SourcePtr clipped = open_image("clipped.tif");
  EXPECT_EQ(read_all(*clipped).valid_count(), 3000U);
  EXPECT_LE(clipped->grid().window().area(), 102U * 32U);
  const Point corner = grid.transform.inverse()(clipped->grid().transform({5, 5}));
  EXPECT_EQ(clipped->read({5, 5, 1, 1}).values[0], 1 + corner.x + (300 * corner.y));

  write_raster("mask.tif", {utm_grid(30, 20, 100), 1, GDT_Byte}, [](int, int x, int) { return x < 3 ? 4 : 0; });
  run_json("prepare in.tif --mask area.gpkg -o by_polygon.tif");
  run_json("prepare in.tif --mask mask.tif -o by_raster.tif --max-cloud 12");
  EXPECT_EQ(read_all(*open_image("by_polygon.tif")).valid_count(), 57000U);
  EXPECT_EQ(read_all(*open_image("by_raster.tif")).valid_count(), 54000U);
  expect_refusal("prepare in.tif --mask mask.tif -o out.tif --max-cloud 8", "over the --max-cloud");

  write_features("far.gpkg", grid, {{box_wkt({400, 50, 100, 30}), ""}});
  expect_refusal("prepare in.tif --clip far.gpkg -o out.tif", "--clip");
  expect_refusal("prepare in.tif --clip area.gpkg -o area.gpkg --overwrite", "also an input");
}

}  // namespace
}  // namespace cropmap::testing
