#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <optional>

#include "io/gdal.h"
#include "tests/support/sources.h"

// Test files are written and read with GDAL directly, so that cropmap's own readers and writers are checked.
namespace cropmap::testing {

using ::testing::HasSubstr;

/// Runs each test in an empty working directory.
class InTemporaryFolder : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  std::filesystem::path previous_;
  std::filesystem::path folder_;
};

struct RasterFile {
  Grid grid;
  int bands = 1;
  GDALDataType type = GDT_Float32;
  std::optional<double> nodata{};
  std::vector<std::string> names{};
  std::vector<std::string> options{};
};

/// The dataset is still open, for more metadata.
io::Dataset write_raster(const std::string& path, const RasterFile& file, const Painter& paint);
/// With cropmap's own reader, which other tests check.
SourcePtr open_image(const std::string& path);
io::Dataset open_with_gdal(const std::string& path);
std::vector<double> read_band(GDALRasterBand& band, const Window& window);
std::vector<double> read_band(const std::string& path, int number = 1);

struct Feature {
  /// In pixel coordinates of the grid; empty for a null geometry.
  std::string wkt;
  std::string crop;
};

/// Writes one text field, and geometry in the grid's CRS or that of `epsg`. The extension picks the format.
void write_features(const std::string& path, const Grid& grid, const std::vector<Feature>& features, int epsg = 0,
                    const char* field_name = "crop");
std::string box_wkt(const Window& box);

void write_text(const std::string& path, const std::string& text);
std::string read_text(const std::string& path);
/// Every path under the working directory, hidden ones too.
std::vector<std::string> files_here();

}  // namespace cropmap::testing
