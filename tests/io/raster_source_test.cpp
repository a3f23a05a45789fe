#include "io/raster_source.h"

#include <cmath>

#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

class RasterSource : public InTemporaryFolder {
 protected:
  SourcePtr open(const io::RasterOptions& options = {}) { return io::open_raster("a.tif", options, progress); }

  RecordedProgress progress;
  Grid grid = utm_grid(40, 30);
};

double imagery(int band, int x, int y) { return 20 + std::floor(200 * noise(band, x, y)); }

Painter with_alpha_as(int alpha_band, double opaque) {
  return [=](int band, int x, int y) {
    return band == alpha_band ? opaque * static_cast<int>(x >= 10) : imagery(band, x, y);
  };
}

TEST_F(RasterSource, ReadsEveryTypeWithItsScaleAndOffset) {
  for (const GDALDataType type : {GDT_Byte, GDT_UInt16, GDT_Int16, GDT_UInt32, GDT_Int64, GDT_Float32, GDT_Float64}) {
    {
      const auto file = write_raster("a.tif", {grid, 2, type}, imagery);
      file->GetRasterBand(2)->SetScale(0.25);
      file->GetRasterBand(2)->SetOffset(-3);
    }
    const Block block = read_all(*open());
    EXPECT_EQ(value_at(block, 0, 7, 9), imagery(0, 7, 9));
    EXPECT_EQ(value_at(block, 1, 7, 9), (imagery(1, 7, 9) * 0.25) - 3);
  }
}

TEST_F(RasterSource, KeepsNegativeAndVeryBrightIntegers) {
  write_raster("a.tif", {utm_grid(4, 1), 1, GDT_Int16, -9999},
               [](int, int x, int) { return std::array{-350, 16000, -9999, 0}.at(x); });
  const Block block = read_all(*open());
  EXPECT_EQ(block.values, (std::vector<float>{-350, 16000, 0, 0}));
  EXPECT_EQ(block.valid, (std::vector<std::uint8_t>{1, 1, 0, 1}));
}

TEST_F(RasterSource, AGapInAnyBandMakesThePixelInvalid) {
  const std::array<double, 5> second_band{1, -10000, NAN, INFINITY, -3.4028234e38};
  write_raster("a.tif", {utm_grid(5, 1), 2, GDT_Float32, -10000},
               [&](int band, int x, int) { return band == 0 ? 1 : second_band.at(x); });
  EXPECT_EQ(read_all(*open()).valid, (std::vector<std::uint8_t>{1, 0, 0, 0, 0}));
}

TEST_F(RasterSource, ADarkChannelOfAPhotoIsNotNodata) {
  write_raster("a.tif", {utm_grid(2, 1), 3, GDT_Byte, 0},
               [](int band, int x, int) { return x == 0 && band == 1 ? 90 : 0; });
  EXPECT_EQ(read_all(*open()).valid, (std::vector<std::uint8_t>{1, 0}));
  EXPECT_EQ(describe(open()->info().bands), "red, green, blue");
}

TEST_F(RasterSource, HonoursAMaskBand) {
  {
    const auto file = write_raster("a.tif", {grid, 2, GDT_UInt16}, imagery);
    ASSERT_EQ(file->CreateMaskBand(GMF_PER_DATASET), CE_None);
    std::uint8_t shown = 255;
    ASSERT_EQ(file->GetRasterBand(1)->GetMaskBand()->RasterIO(GF_Write, 0, 0, 10, 30, &shown, 1, 1, GDT_Byte, 0, 0),
              CE_None);
  }
  EXPECT_EQ(read_all(*open()).valid_count(), 300);
}

TEST_F(RasterSource, AFourthByteBandThatIsTaggedAlphaButHoldsImageryStaysABand) {
  write_raster("a.tif", {.grid = grid, .bands = 4, .type = GDT_Byte, .options = {"ALPHA=YES"}},
               [](int band, int x, int y) { return band == 3 && x == 0 ? 0 : imagery(band, x, y); });
  ASSERT_EQ(open_with_gdal("a.tif")->GetRasterBand(4)->GetColorInterpretation(), GCI_AlphaBand);
  const Block block = read_all(*open());
  EXPECT_EQ(block.bands, 4);
  EXPECT_EQ(block.valid_count(), 1200);
  EXPECT_EQ(value_at(block, 0, 5, 5), imagery(0, 5, 5));
}

TEST_F(RasterSource, AlphaAfterFiveBandsMasks) {
  write_raster("a.tif", {grid, 6, GDT_UInt16}, with_alpha_as(5, 65535))
      ->GetRasterBand(6)
      ->SetColorInterpretation(GCI_AlphaBand);
  EXPECT_EQ(open()->band_count(), 5);
  EXPECT_EQ(read_all(*open()).valid_count(), 900);
}

TEST_F(RasterSource, UntaggedAlphaIsFoundAndTheOtherBandsStayUnnamed) {
  write_raster("a.tif", {grid, 7, GDT_Float32}, with_alpha_as(6, 255));
  EXPECT_EQ(open()->info().bands, std::vector<Band>(6));
  EXPECT_EQ(read_all(*open()).valid_count(), 900);
  EXPECT_THAT(progress.text, HasSubstr("read as alpha"));
}

TEST_F(RasterSource, GivenNamesDecideWhatIsAlpha) {
  write_raster("a.tif", {grid, 4, GDT_Byte}, with_alpha_as(3, 255));
  EXPECT_EQ(open({{"B", "G", "R"}, {}, {}})->band_count(), 3);
  EXPECT_EQ(describe(open({{"B", "G", "R", "NIR"}, {}, {}})->info().bands), "blue, green, red, nir");
  EXPECT_THAT(refusal([&] { open({{"red", "nir"}, {}, {}}); }), HasSubstr("gives 2 names"));
  EXPECT_THAT(refusal([&] { open({{"red", "R", "nir"}, {}, {}}); }), HasSubstr("twice"));
}

TEST_F(RasterSource, WindowsAcrossLanesOfTilesMatchGdal) {
  write_raster("a.tif",
               {.grid = utm_grid(900, 40), .bands = 2, .options = {"TILED=YES", "BLOCKXSIZE=48", "COMPRESS=LZW"}},
               imagery);
  const Block block = read_in_pieces(*open(), 350);
  EXPECT_TRUE(std::ranges::equal(block.plane(1), read_band("a.tif", 2)));
}

TEST_F(RasterSource, ATruncatedEnviFileIsRefused) {
  io::Dataset(io::driver("ENVI").CreateCopy("a.dat", write_raster("a.tif", {grid, 2}, imagery).get(), 0, nullptr,
                                            nullptr, nullptr))
      .reset();
  EXPECT_EQ(value_at(read_all(*io::open_raster("a.dat", {}, progress)), 1, 39, 29), imagery(1, 39, 29));
  std::filesystem::resize_file("a.dat", 9000);
  EXPECT_THAT(refusal([&] { io::open_raster("a.dat", {}, progress); }), HasSubstr("truncated"));
}

TEST_F(RasterSource, AVrtWithAMissingFileIsRefused) {
  write_text("a.tif",
             R"(<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>
    <SourceFilename>gone.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>)");
  EXPECT_THAT(refusal([&] { read_all(*open()); }), HasSubstr("gone.tif"));
}

}  // namespace
}  // namespace cropmap::testing
