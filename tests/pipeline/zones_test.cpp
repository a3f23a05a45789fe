#include "io/crs.h"
#include "tests/support/maps.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

/// A pixel of 10 m on UTM's central meridian.
constexpr double kPixelHectares = 0.01 / 0.9996 / 0.9996;

class Zones : public InTemporaryFolder {
 protected:
  /// Wheat on the left, maize on the right, and the last ten rows unobserved.
  void SetUp() override {
    InTemporaryFolder::SetUp();
    write_map("map.tif", grid, [](int x, int y) { return y >= 90 ? 255 : 1 + (x / 50); });
    write_text("classes.csv", "value,name,labels\n0,other,*\n1,小麦,wheat\n2,maize,216\n3,rice,\n");
  }

  std::vector<ReadFeature> table(const std::vector<Feature>& zones, const std::string& more = "", int epsg = 0) {
    std::filesystem::remove("zones.gpkg");
    write_features("zones.gpkg", grid, zones, epsg);
    report = run_json("stats map.tif --classes classes.csv --zones zones.gpkg -o table.csv --overwrite " + more);
    return read_features("table.csv");
  }

  Grid grid = utm_grid(100, 100);
  nlohmann::json report;
};

TEST_F(Zones, TheWholeMapListsEveryClassOfItsLegend) {
  run_json("stats map.tif --classes classes.csv -o table.csv");
  EXPECT_THAT(read_text("table.csv"),
              ::testing::StartsWith("\xEF\xBB\xBF"
                                    "class_value,class_name,pixels,area_ha,share\n0,other,0,0,0\n1,小麦,4500,45.036"));
  EXPECT_NEAR(run_json("stats map.tif")["unobserved_ha"], 1000 * kPixelHectares, 1e-6);
}

TEST_F(Zones, RandomPolygonsCoverWhatGeosSaysTheyDo) {
  // Wide enough to be read in several strips.
  grid = utm_grid(9000, 300);
  const auto class_at = [](int x, int y) { return static_cast<int>(3 * noise(5, x / 2, y / 3)); };
  write_map("map.tif", grid, class_at);
  write_raster("sure.tif", {grid, 1, GDT_Byte}, [](int, int x, int y) { return (x + y) % 101; });
  std::vector<Feature> zones;
  for (int seed = 0; seed < 40; ++seed) {
    const Point centre{seed % 4 == 0 ? 2 : 60 * noise(seed, 0, 0), 120 + (20 * noise(seed, 1, 0))};
    OGRPolygon star;
    for (const double reach : {6.0, 1.0}) {
      OGRLinearRing ring;
      for (int i = 0; i < 9; ++i) {
        const double radius = reach * (1 + noise(seed, i, 1));
        const double angle = (seed % 2 == 0 ? i : -i) * 0.69;
        ring.addPoint(centre.x + (radius * std::cos(angle)), centre.y + (radius * std::sin(angle)));
      }
      ring.closeRings();
      star.addRing(&ring);
    }
    zones.push_back({star.exportToWkt(), ""});
  }
  const std::vector<ReadFeature> rows = table(zones, "--pixels --confidence sure.tif");
  for (std::size_t i = 0; i < zones.size(); ++i) {
    const auto zone = OGRGeometryFactory::createFromWkt(zones[i].wkt.c_str()).first;
    OGREnvelope box;
    zone->getEnvelope(&box);
    std::array<double, 3> covered{};
    double confidence = 0;
    for (const Window& pixel :
         split(grid.window().intersection({static_cast<int>(box.MinX), static_cast<int>(box.MinY), 26, 26}), 1)) {
      const OGRPolygon square(pixel.x, pixel.y, pixel.right(), pixel.bottom());
      const std::unique_ptr<OGRGeometry> shared(zone->Intersection(&square));
      const double area = OGR_G_Area(OGRGeometry::ToHandle(shared.get()));
      covered.at(class_at(pixel.x, pixel.y)) += area;
      confidence += area * ((pixel.x + pixel.y) % 101);
    }
    EXPECT_NEAR(rows[i].number("other_pixels"), covered[0], 1e-7);
    EXPECT_NEAR(rows[i].number("maize_pixels"), covered[2], 1e-7);
    EXPECT_NEAR(rows[i].number("area_pixels"), zone->toPolygon()->get_Area(), 1e-7);
    EXPECT_NEAR(rows[i].number("confidence"), confidence / (covered[0] + covered[1] + covered[2]), 1e-6);
  }
}

TEST_F(Zones, GroundUnderCloudOrOffTheMapIsUnobservedInAnyCrs) {
  for (const int epsg : {0, 4326, 3857}) {
    const auto rows =
        table({{"POLYGON((40.5 80,60 80,60 120,40.5 120,40.5 80))", ""}, {box_wkt({500, 0, 10, 10}), ""}}, "", epsg);
    EXPECT_NEAR(rows[0].number("小麦_ha"), 95 * kPixelHectares, 2e-4);
    EXPECT_NEAR(rows[0].number("unobserved_ha"), 585 * kPixelHectares, 2e-4);
    EXPECT_NEAR(rows[0].number("observed_fraction"), 0.25, 1e-4);
    EXPECT_NEAR(rows[0].number("majority_share"), 100.0 / 195, 1e-4);
    EXPECT_EQ(rows[0].fields.at("majority_class"), "maize");
    EXPECT_NEAR(rows[1].number("unobserved_ha"), 100 * kPixelHectares, 1e-5);
    EXPECT_EQ(rows[1].fields.at("majority_class"), "");
    EXPECT_THAT(report["warnings"].dump(), HasSubstr("off the map"));
  }
}

TEST_F(Zones, ACountryOnTheFarSideOfTheGlobeDoesNotCoverTheMap) {
  const Grid degrees{1, 1, {}, io::geographic_crs(), {}};
  write_features(
      "world.gpkg", degrees,
      {{"POLYGON((-179 -60,-160 -60,-160 10,-179 10,-179 -60))", "far"},
       {"MULTIPOLYGON(((8 55,10 55,10 57,8 57,8 55)),((98 -1,100 -1,100 1,98 1,98 -1)))", "with an island"}});
  const nlohmann::json rows = run_json("stats map.tif --zones world.gpkg")["zones"];
  EXPECT_EQ(rows[0]["mapped_ha"], 0);
  EXPECT_NEAR(rows[1]["mapped_ha"], 9000 * kPixelHectares, 1e-6);
  // Boxes on a sphere, which the ellipsoid's are within half a percent of.
  const auto hectares = [](double width, double south, double north) {
    const double degree = std::numbers::pi / 180;
    return 6371.0 * 6371 * 100 * width * degree * (std::sin(north * degree) - std::sin(south * degree));
  };
  EXPECT_NEAR(rows[0]["area_ha"].get<double>() / hectares(19, -60, 10), 1, 0.005);
  EXPECT_NEAR(rows[1]["area_ha"].get<double>() / (hectares(2, 55, 57) + hectares(2, -1, 1)), 1, 0.005);
}

TEST_F(Zones, EmptyInvalidAndOverlappingZonesGetTheirOwnRightAnswers) {
  const auto rows = table({{"", "none"},
                           {"POLYGON EMPTY", "empty"},
                           {"POLYGON((0 0,20 20,20 0,0 20,0 0))", "bow tie"},
                           {"MULTIPOLYGON(((0 0,10 0,10 10,0 10,0 0)),((5 0,15 0,15 10,5 10,5 0)))", "doubled"},
                           {box_wkt({0, 0, 10, 10}), "district"},
                           {box_wkt({5, 0, 15, 10}), "district"}},
                          "--pixels --zone-field CROP");
  std::map<std::string, double> pixels;
  for (const ReadFeature& row : rows) pixels[row.fields.at("crop")] = row.number("mapped_pixels");
  EXPECT_EQ(pixels, (std::map<std::string, double>{
                        {"none", 0}, {"empty", 0}, {"bow tie", 200}, {"doubled", 150}, {"district", 200}}));
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("were mended: 2"));
}

TEST_F(Zones, AParcelIsFlaggedOnlyIfItIsSeenToDifferFromItsDeclaration) {
  const std::string wheat = box_wkt({0, 0, 10, 10});
  std::vector<std::string> flags;
  for (const ReadFeature& row : table({{wheat, "WHEAT"},
                                       {wheat, "小麦"},
                                       {wheat, "216"},
                                       {wheat, "potato"},
                                       {wheat, ""},
                                       {box_wkt({0, 88, 10, 10}), "216"}},
                                      "--declared crop")) {
    flags.push_back(row.fields.at("differs"));
  }
  EXPECT_THAT(flags, ::testing::ElementsAre("0", "0", "1", "1", "", ""));
  EXPECT_EQ(report["zones_differing"], 2);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("count as 'other': potato"));
}

TEST_F(Zones, NamesStayTextInATableAndJoinedToTheGeometries) {
  write_text("classes.csv", "value,name\n1,@mapped\n2,Mapped\n");
  const std::string name = "=1+1,\"乡\"');--";
  const auto rows = table({{box_wkt({45, 0, 10, 10}), name}, {"", "none"}}, "--zone-field crop", 4326);
  EXPECT_EQ(rows[0].fields.at("crop"), "'" + name);
  EXPECT_NEAR(rows[0].number("'@mapped_ha") + rows[0].number("Mapped_ha_2"), rows[0].number("mapped_ha"), 1e-7);
  for (const std::string path : {"joined.gpkg", "joined.geojson", "joined.shp", "joined.fgb", "joined.parquet"}) {
    SCOPED_TRACE(path);
    run_json("stats map.tif --classes classes.csv --zones zones.gpkg -o " + path);
    const std::vector<ReadFeature> joined = read_features(path);
    ASSERT_EQ(joined.size(), 2);
    EXPECT_EQ(joined[0].fields.at("crop"), name);
    EXPECT_NEAR(joined[0].number("area_ha"), OGR_G_GeodesicArea(OGRGeometry::ToHandle(joined[0].shape.get())) / 1e4,
                1e-5);
  }
}

TEST_F(Zones, AShapefilesColumnNamesAreCutBetweenCharacters) {
  write_text("classes.csv", "value,name\n1,冬小麦田\n2,冬小麦地\n");
  table({{box_wkt({0, 0, 10, 10}), ""}});
  run_json("stats map.tif --classes classes.csv --zones zones.gpkg -o joined.shp");
  const ReadFeature zone = read_features("joined.shp").at(0);
  EXPECT_NEAR(zone.number("冬小麦"), 100 * kPixelHectares, 1e-6);
  EXPECT_EQ(zone.number("冬小"), 1);
}

TEST_F(Zones, RefusesZonesThatCannotBeMeasured) {
  write_features("far.gpkg", grid, {{box_wkt({900, 0, 10, 10}), "a"}});
  write_features("blank.gpkg", grid, {});
  write_features("near.gpkg", grid, {{box_wkt({0, 0, 10, 10}), "rye"}});
  expect_refusal("stats map.tif --zones far.gpkg -o t.csv", "none falls on map.tif");
  expect_refusal("stats map.tif --zones blank.gpkg -o t.csv", "holds no polygon");
  expect_refusal("stats map.tif --zones near.gpkg --zone-field name -o t.csv", "Its fields are: crop");
  expect_refusal("stats map.tif --zones near.gpkg --declared crop --classes classes.csv -o t.csv", "none of the crops");
  expect_refusal("stats map.tif --zones near.gpkg -o near.gpkg --overwrite", "also an input");
  expect_refusal("stats map.tif --declared crop", "needs --zones");
  expect_refusal("stats map.tif -o t.gpkg", "Without --zones");
}

}  // namespace
}  // namespace cropmap::testing
