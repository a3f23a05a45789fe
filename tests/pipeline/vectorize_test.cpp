#include <set>

#include "io/crs.h"
#include "tests/support/maps.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

using Vectorize = InTemporaryFolder;

int disc(int x, int y) { return std::hypot(x - 50, y - 50) < 40 ? 1 : 0; }

TEST_F(Vectorize, RandomMapsRasteriseBackAndTheirAreasAddUp) {
  for (const int seed : {41, 58, 95}) {
    const Picture picture = random_picture(seed, 150);
    const Grid grid = utm_grid(static_cast<int>(picture[0].size()), static_cast<int>(picture.size()));
    write_map("map.tif", grid, [&](int x, int y) { return picture[y][x]; });
    run_json("vectorize map.tif -o exact.gpkg --min-area 0 --simplify 0 --max-vertices 1000 --overwrite");
    EXPECT_EQ(rasterised(read_features("exact.gpkg"), grid), read_band("map.tif"));

    run_json("vectorize map.tif -o clean.gpkg --max-vertices 1000 --overwrite");
    expect_valid_coverage(read_features("clean.gpkg"));
    double hectares = 0;
    for (const ReadFeature& field : read_features("clean.gpkg")) hectares += field.number("area_ha");
    EXPECT_NEAR(hectares, run_json("stats map.tif")["mapped_ha"], 1e-8);
  }
}

TEST_F(Vectorize, EveryFormatKeepsNamesShapesAndTheCrs) {
  write_map("map.tif", utm_grid(100, 100), disc);
  write_text("classes.csv", "value,name\n0,=øvrig <b>\n1,冬小麦 'x'; --\n");
  for (const std::string extension : {"gpkg", "geojson", "shp", "fgb", "parquet"}) {
    SCOPED_TRACE(extension);
    const std::string path = "地块/fields." + extension;
    run_json("vectorize map.tif --classes classes.csv -o " + path);
    std::set<std::string> names;
    for (const ReadFeature& field : read_features(path)) names.insert(field.fields.at("class_name"));
    EXPECT_THAT(names, ::testing::UnorderedElementsAre("=øvrig <b>", "冬小麦 'x'; --"));
    expect_valid_coverage(read_features(path));
    EXPECT_STREQ(open_with_gdal(path)->GetLayer(0)->GetSpatialRef()->GetAuthorityCode(nullptr), "32632");
  }
}

TEST_F(Vectorize, MetresMeanGroundMetresInDegreesFeetAndWebMercator) {
  // Pixels of about 10 m, at 60 degrees north where the CRS reaches that far.
  const std::vector<Grid> grids{utm_grid(100, 100),
                                {100, 100, {{9, 1.792e-4, 0, 60, 0, -8.976e-5}}, io::crs_from_epsg(4326), {}},
                                {100, 100, {{1e6, 32.808, 0, 2e5, 0, -32.808}}, io::crs_from_epsg(2263), {}},
                                {100, 100, {{1e6, 19.95, 0, 8399738, 0, -19.98}}, io::crs_from_epsg(3857), {}}};
  for (const Grid& grid : grids) {
    write_map("map.tif", grid, [](int x, int y) { return x < 10 && y < 10 ? 2 : disc(x, y); });
    const nlohmann::json report = run_json("vectorize map.tif -o f.gpkg --simplify 15 --min-area 9900 --overwrite");
    EXPECT_EQ(report["polygons"], 3);
    EXPECT_NEAR(report["vertices"], 55, 20);
    for (const ReadFeature& field : read_features("f.gpkg")) {
      if (field.number("class_value") != 2) continue;
      EXPECT_NEAR(field.number("area_ha"), 1, 0.002);
      EXPECT_NEAR(field.number("area_ha"), field.shape->toPolygon()->get_GeodesicArea() / 1e4, 1e-5);
    }
    EXPECT_EQ(run_json("vectorize map.tif -o f.gpkg --min-area 10100 --overwrite")["polygons"], 2);
  }
}

TEST_F(Vectorize, SinglePlantsSurviveInCentimetrePixelsAndSpecksDoNotInCoarseOnes) {
  const auto specks = [](int x, int y) { return x % 10 == 5 && y % 10 == 5 ? 1 : 0; };
  write_map("uav.tif", utm_grid(100, 100, 0.03), specks);
  write_map("satellite.tif", utm_grid(100, 100, 0.8), specks);
  EXPECT_EQ(run_json("vectorize uav.tif -o uav.gpkg")["vertices"], 5 + (2 * 100 * 5));
  EXPECT_EQ(run_json("vectorize satellite.tif -o satellite.gpkg")["polygons"], 1);
}

TEST_F(Vectorize, ABackgroundPastTheVertexLimitComesInPartsThatShareAnId) {
  write_map("map.tif", utm_grid(300, 1500),
            [](int x, int y) { return x % 10 > 4 && x % 10 < 8 && y % 10 > 6 ? 1 : 0; });
  run_json("vectorize map.tif -o whole.gpkg");
  EXPECT_EQ(read_features("whole.gpkg").size(), 1 + (30 * 150));
  run_json("vectorize map.tif -o parts.gpkg --max-vertices 2000");
  std::map<double, int> parts;
  for (const ReadFeature& field : read_features("parts.gpkg")) {
    ++parts[field.number("field_id")];
    int vertices = 0;
    for (const OGRLinearRing* ring : *field.shape->toPolygon()) vertices += ring->getNumPoints();
    EXPECT_LE(vertices, 2000);
  }
  EXPECT_EQ(parts.size(), 1 + (30 * 150));
  EXPECT_GT(parts.rbegin()->second, 10);
  expect_valid_coverage(read_features("parts.gpkg"));
  EXPECT_THAT(files_here(), ::testing::ElementsAre("map.tif", "parts.gpkg", "whole.gpkg"));
}

TEST_F(Vectorize, TakesAnyIntegersAndTheRastersOwnNames) {
  const std::array<double, 4> values{-7, 255, 2'000'000'001, -9999};
  write_raster("wide.tif", {utm_grid(40, 10), 1, GDT_Int32, -9999}, [&](int, int x, int) { return values.at(x / 10); });
  run_json("vectorize wide.tif -o wide.gpkg");
  std::vector<std::string> names;
  for (const ReadFeature& field : read_features("wide.gpkg")) names.push_back(field.fields.at("class_name"));
  EXPECT_THAT(names, ::testing::ElementsAre("-7", "255", "2000000001"));

  write_map("named.tif", utm_grid(9, 9), [](int, int) { return 1; })
      ->GetRasterBand(1)
      ->SetCategoryNames(CPLStringList({"", "Corn"}).List());
  run_json("vectorize named.tif -o named.gpkg");
  EXPECT_EQ(read_features("named.gpkg").at(0).fields.at("class_name"), "Corn");
  EXPECT_EQ(read_features("named.gpkg").at(0).fields.at("confidence"), "");
}

TEST_F(Vectorize, TheNumberOfThreadsChangesNothing) {
  write_map("map.tif", utm_grid(300, 300), [](int x, int y) { return static_cast<int>(3 * noise(0, x, y)); });
  for (const std::string threads : {"1", "4"})
    run_json(std::format("vectorize map.tif --max-vertices 5000 -o {0}.geojson --threads {0}", threads));
  EXPECT_EQ(read_text("1.geojson"), read_text("4.geojson"));
}

TEST_F(Vectorize, LeavesTheMapsOwnStyleAndDropsAShapefilesStaleIndex) {
  write_map("map.tif", utm_grid(100, 100), disc);
  write_text("map.qml", "of the raster");
  write_text("map.qix", "stale");
  run_json("vectorize map.tif -o map.shp --overwrite");
  EXPECT_EQ(read_text("map.qml"), "of the raster");
  EXPECT_FALSE(std::filesystem::exists("map.qix"));
}

TEST_F(Vectorize, RefusesWhatIsNoClassMapOrCannotBeWritten) {
  write_raster("image.tif", {utm_grid(9, 9), 3}, [](int, int, int) { return 1; });
  expect_refusal("vectorize image.tif -o f.gpkg", "3 bands");
  write_raster("ndvi.tif", {utm_grid(9, 9)}, [](int, int, int) { return 0.5; });
  expect_refusal("vectorize ndvi.tif -o f.gpkg", "whole numbers");
  Grid custom = utm_grid(100, 100);
  custom.crs = io::parse_crs("+proj=tmerc +lon_0=10.3 +x_0=500000 +ellps=GRS80");
  write_map("map.tif", custom, disc);
  expect_refusal("vectorize map.tif -o f.geojson", "only by its code");
  expect_refusal("vectorize map.tif -o f.kml", ".fgb");
  expect_refusal("vectorize map.tif -o f.csv", ".fgb");
  expect_refusal("vectorize map.tif -o f.gpkg --confidence ndvi.tif", "on the grid of");
}

}  // namespace
}  // namespace cropmap::testing
