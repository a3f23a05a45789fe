#include "io/labels.h"

#include "io/crs.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

class Labels : public InTemporaryFolder {
 protected:
  io::Labels open(const std::string& path, const io::LabelOptions& options = {}) {
    return io::open_labels(path, painted(grid, 1, noise)->info(), options, {}, progress);
  }

  static std::string label_at(const io::Labels& labels, int x, int y) {
    const Block block = labels.codes->read({x, y, 1, 1});
    return block.any_valid() ? labels.meanings.at(static_cast<int>(block.values[0])).value : "";
  }

  RecordedProgress progress;
  Grid grid = utm_grid(100, 80);
};

TEST_F(Labels, PolygonsInAnyCrsLandOnTheirPixelsOfARotatedGrid) {
  grid.transform = {{500000, 8, 6, 6200000, 6, -8}};
  for (const int epsg : {32632, 4326, 3857}) {
    const std::string path = std::to_string(epsg) + ".gpkg";
    write_features(path, grid, {{box_wkt({10, 20, 30, 15}), "wheat"}, {box_wkt({35, 20, 10, 15}), "maize"}}, epsg);
    const io::Labels labels = open(path);
    EXPECT_EQ(read_in_pieces(*labels.codes, 17).valid_count(), 35 * 15);
    EXPECT_EQ(label_at(labels, 10, 20), "wheat");
    EXPECT_EQ(label_at(labels, 35, 34), "maize");
  }
}

TEST_F(Labels, NullEmptyAndBowTieFeaturesDoNoHarm) {
  write_features("a.gpkg", grid,
                 {{"", "wheat"},
                  {"POLYGON EMPTY", "wheat"},
                  {"POINT(5 5)", "wheat"},
                  {box_wkt({0, 0, 5, 5}), ""},
                  {"POLYGON((10 10,30 30,30 10,10 30,10 10))", "maize"}});
  const io::Labels labels = open("a.gpkg");
  EXPECT_EQ(label_at(labels, 12, 20), "maize");
  EXPECT_EQ(label_at(labels, 20, 12), "");
  EXPECT_THAT(progress.text, HasSubstr("left out: 4."));
}

TEST_F(Labels, ARasterInAnotherCrsIsSampledAtPixelCentres) {
  // The meridian of 9 degrees, where this raster's label changes, runs down the middle of the scene.
  grid.transform.terms[0] -= 500;
  const Grid degrees{40, 200, {{8.98, 0.001, 0, 56, 0, -0.001}}, io::crs_from_epsg(4326), {}};
  write_raster("a.tif", {degrees, 1, GDT_Int16}, [](int, int x, int) { return x < 20 ? 300 : -4; });
  const io::Labels labels = open("a.tif");
  EXPECT_EQ(label_at(labels, 49, 40), "300");
  EXPECT_EQ(label_at(labels, 50, 40), "-4");
}

TEST_F(Labels, ProblemsAreNamed) {
  write_features("far.gpkg", grid, {{box_wkt({5000, 0, 9, 9}), "wheat"}});
  EXPECT_THAT(refusal([&] { open("far.gpkg"); }), HasSubstr("miss the image"));
  EXPECT_THAT(refusal([&] { open("far.gpkg", {"corp", ""}); }), HasSubstr("Its fields are: crop"));
  write_raster("ndvi.tif", {grid}, noise);
  EXPECT_THAT(refusal([&] { open("ndvi.tif"); }), HasSubstr("whole numbers"));
  write_features("cut.shp", grid, std::vector<Feature>(50, {box_wkt({0, 0, 9, 9}), "wheat"}));
  std::filesystem::resize_file("cut.shp", 3000);
  EXPECT_THAT(refusal([&] { open("cut.shp"); }), HasSubstr("truncated"));
}

}  // namespace
}  // namespace cropmap::testing
