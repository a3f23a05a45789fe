#include <ogrsf_frmts.h>

#include <format>

#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

class LargeScene : public InTemporaryFolder {
 protected:
  /// A square of nodata with a 512-pixel patch of imagery in its last corner, whose left half is crop.
  static void write_sparse_vrt(int size, int bands = 4) {
    write_raster("patch.tif", {utm_grid(512, 512), 4, GDT_UInt16}, crop_where([](int x, int) { return x < 256; }));
    std::string text = std::format(R"(<VRTDataset rasterXSize="{0}" rasterYSize="{0}"><SRS>EPSG:32632</SRS>
      <GeoTransform>500000,10,0,6200000,0,-10</GeoTransform>)",
                                   size);
    for (int band = 1; band <= bands; ++band) {
      text += std::format(
          R"(<VRTRasterBand dataType="UInt16" band="{0}"><Description>{1}</Description><NoDataValue>0</NoDataValue>
        <SimpleSource><SourceFilename>patch.tif</SourceFilename><SourceBand>{0}</SourceBand>
        <SrcRect xOff="0" yOff="0" xSize="512" ySize="512"/><DstRect xOff="{2}" yOff="{2}" xSize="512" ySize="512"/>
        </SimpleSource></VRTRasterBand>)",
          band, four_bands()[band - 1], size - 512);
    }
    write_text("sparse.vrt", text + "</VRTDataset>");
  }

  static long peak_megabytes(const std::string& words) {
    const Result result = run(words + " --threads 2");
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return result.peak_megabytes;
  }
};

TEST_F(LargeScene, MapsPastTwoToThe31PixelsUnderTwoGigabytes) {
  write_sparse_vrt(60000);
  inference::save_model(threshold_model(), "m.safetensors");
  EXPECT_LT(peak_megabytes("map sparse.vrt --model m.safetensors --tile 256 -o out"), 2000);
  EXPECT_THAT(read_text("out/areas.csv"), HasSubstr("7,crop,131072,"));
  EXPECT_EQ(read_band(*open_with_gdal("out/classes.tif")->GetRasterBand(1), {59743, 59999, 2, 1}),
            (std::vector<double>{7, 0}));
}

TEST_F(LargeScene, TrainsFromThreePolygonsUnderTwoGigabytes) {
  write_sparse_vrt(60000);
  write_features("labels.gpkg", utm_grid(1, 1),
                 {{box_wkt({59500, 59500, 60, 60}), "wheat"},
                  {box_wkt({59800, 59900, 60, 60}), "town"},
                  {box_wkt({10, 10, 60, 60}), "wheat"}});
  EXPECT_LT(peak_megabytes(
                "train sparse.vrt --labels labels.gpkg --unlabelled ignore --network lite --epochs 1 -o m.safetensors"),
            2000);
  EXPECT_GT(run_json("info m.safetensors")["validation"]["mean_iou"], 0.95);
}

TEST_F(LargeScene, TrainingMemoryIsFlatFromAThousandTilesToTenThousand) {
  const auto peak_for = [](int size) {
    const auto stripes = [](int, int x, int) { return 1 + (x / 50 % 2); };
    write_raster("scene.tif", {utm_grid(size, size), 1, GDT_Byte, {}, {}, {"TILED=YES", "COMPRESS=PACKBITS"}}, stripes);
    // GDAL's cache is bounded too, but at a size that these scenes do not reach.
    const Result result =
        Process(
            "train scene.tif --labels scene.tif --network lite --chip 32 --batch 16 --epochs 1 --threads 2 "
            "-o m.safetensors --overwrite",
            {"GDAL_CACHEMAX=4"})
            .wait();
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return result.peak_megabytes;
  };
  const long small = peak_for(32 * 32);
  EXPECT_LT(peak_for(32 * 100), small + 30);
}

TEST_F(LargeScene, MillionsOfSpecksAreTracedUnderOneGigabyte) {
  write_raster("speckle.tif", {utm_grid(2000, 2000), 1, GDT_Byte},
               [](int, int x, int y) { return std::floor(4 * noise(0, x, y)); });
  EXPECT_LT(peak_megabytes("vectorize speckle.tif --min-area 0 -o specks.gpkg"), 1000);
  const io::Dataset file = open_with_gdal("specks.gpkg");
  OGRLayer* sums = file->ExecuteSQL("SELECT SUM(pixels), COUNT(*) FROM fields", nullptr, nullptr);
  const OGRFeatureUniquePtr row(sums->GetNextFeature());
  EXPECT_EQ(row->GetFieldAsInteger(0), 2000 * 2000);
  EXPECT_GT(row->GetFieldAsInteger(1), 1'500'000);
  file->ReleaseResultSet(sums);
}

TEST_F(LargeScene, ACompressedImageOfOverFourGigabytesIsABigTiff) {
  write_sparse_vrt(46400, 1);
  EXPECT_LT(peak_megabytes("prepare sparse.vrt -o big.tif"), 2000);
  EXPECT_EQ(read_text("big.tif").substr(0, 3), "II+");
  EXPECT_EQ(read_band(*open_with_gdal("big.tif")->GetRasterBand(1), {46399, 46399, 1, 1}), std::vector{2500.0});
}

}  // namespace
}  // namespace cropmap::testing
