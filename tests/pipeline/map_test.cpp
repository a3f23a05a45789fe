#include <cpl_minixml.h>
#include <ogrsf_frmts.h>

#include <cmath>

#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

bool two_fields(int x, int y) { return (x >= 30 && x < 130 && y >= 20 && y < 120) || (x >= 140 && y >= 100); }

class Map : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    inference::save_model(threshold_model(), "m.safetensors");
  }

  io::Dataset write_scene(const Painter& paint = crop_where(two_fields)) const {
    return write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()}, paint);
  }

  static nlohmann::json map(const std::string& more = "") {
    return run_json("map scene.tif --model m.safetensors -o out --overwrite " + more);
  }

  void expect_two_fields() const {
    const Block expected = read_all(*painted(grid, 1, [](int, int x, int y) { return two_fields(x, y) ? 7 : 0; }));
    EXPECT_TRUE(std::ranges::equal(read_band("out/classes.tif"), expected.values));
  }

  Grid grid = utm_grid(150, 130);
};

TEST_F(Map, RastersLieOnTheScenesGridAndCarryTheLegend) {
  write_scene();
  map();
  expect_two_fields();
  const io::Dataset classes = open_with_gdal("out/classes.tif");
  GDALGeoTransform transform;
  classes->GetGeoTransform(transform);
  EXPECT_EQ(transform, GDALGeoTransform(grid.transform.terms.data()));
  EXPECT_STREQ(classes->GetSpatialRef()->GetAuthorityCode(nullptr), "32632");
  EXPECT_STREQ(classes->GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE"), "COG");
  GDALRasterBand& band = *classes->GetRasterBand(1);
  EXPECT_EQ(band.GetNoDataValue(), 255);
  EXPECT_EQ(band.GetColorTable()->GetColorEntry(7)->c2, 160);
  EXPECT_STREQ(band.GetCategoryNames()[7], "crop");
  // The scores are 0 and 1 everywhere.
  EXPECT_THAT(read_band("out/confidence.tif"), ::testing::Each(std::round(100 / (1 + std::exp(-1)))));
}

TEST_F(Map, PolygonsAndTableGiveTheSameGroundHectares) {
  write_scene();
  map();
  EXPECT_THAT(
      read_text("out/areas.csv"),
      ::testing::MatchesRegex("class_value,class_name,pixels,area_ha,share\n"
                              "0,other,9200,92.0736[0-9]*,0.47179487\n7,crop,10300,103.0824[0-9]*,0.52820513\n"));
  const io::Dataset file = open_with_gdal("out/fields.gpkg");
  OGRLayer& layer = *file->GetLayerByName("fields");
  EXPECT_EQ(layer.GetFeatureCount(), 3);
  for (const auto& field : layer) {
    const OGRPolygon& polygon = *field->GetGeometryRef()->toPolygon();
    EXPECT_NEAR(field->GetFieldAsDouble("area_ha"), polygon.get_GeodesicArea() / 1e4, 1e-4);
    EXPECT_STREQ(field->GetFieldAsString("class_name"),
                 field->GetFieldAsInteger("class_value") == 7 ? "crop" : "other");
    EXPECT_EQ(field->GetFieldAsDouble("confidence"), 73);
    EXPECT_FALSE(polygon.getExteriorRing()->isClockwise());
  }
}

TEST_F(Map, PolygonsLieOnRotatedAndSouthUpGrids) {
  for (const Affine& transform : {Affine{{500000, 8, 6, 6200000, 6, -8}}, Affine{{500000, 10, 0, 6200000, 0, 10}}}) {
    grid.transform = transform;
    write_scene();
    map();
    expect_two_fields();
    const Point place = transform({30.5, 119.5});
    const OGRPoint inside(place.x, place.y);
    const io::Dataset file = open_with_gdal("out/fields.gpkg");
    for (const auto& field : file->GetLayerByName("fields")) {
      EXPECT_EQ(field->GetGeometryRef()->Contains(&inside) != 0, field->GetFieldAsInteger("pixels") == 10000);
    }
  }
}

TEST_F(Map, WithoutACrsItSaysSoAndCountsPixels) {
  grid.crs.clear();
  write_scene();
  EXPECT_THAT(map()["warnings"].dump(), HasSubstr("no CRS"));
  EXPECT_THAT(read_text("out/areas.csv"), HasSubstr("7,crop,10300,,0.528205"));
}

TEST_F(Map, MapsASinglePixel) {
  grid = utm_grid(1, 1);
  write_scene(crop_where([](int, int) { return true; }));
  EXPECT_EQ(map()["polygons"], 1);
  EXPECT_EQ(read_band("out/classes.tif"), std::vector{7.0});
}

TEST_F(Map, BlankGroundStaysBlankInEveryOutputOfAModelThatAlwaysSaysCrop) {
  inference::Model always = threshold_model();
  always.weights["head.bias"].values[1] = 50;
  inference::save_model(always, "m.safetensors");
  grid = utm_grid(1101, 1101);
  const auto in_diamond = [](int x, int y) { return std::abs(x - 550) + std::abs(y - 550) <= 500; };
  write_scene([&](int, int x, int y) { return in_diamond(x, y) ? 3000 : 0; });
  const nlohmann::json report = map();
  constexpr int kDiamond = (2 * 500 * 501) + 1;
  EXPECT_EQ(report["areas"][1]["pixels"], kDiamond);
  EXPECT_EQ(report["polygons"], 1);
  for (const auto& [path, value] : {std::pair("out/classes.tif", 7), std::pair("out/confidence.tif", 100)}) {
    EXPECT_EQ(std::ranges::count(read_band(path), 255), (1101 * 1101) - kDiamond);
    const io::Dataset file = open_with_gdal(path);
    const std::vector<double> overview = read_band(*file->GetRasterBand(1)->GetOverview(1), {0, 0, 276, 276});
    EXPECT_THAT(overview, ::testing::Each(::testing::AnyOf(value, 255)));
    EXPECT_NEAR(std::ranges::count(overview, value), kDiamond / 16.0, 500);
  }
}

TEST_F(Map, PicksBandsByNameOrWavelengthInAnyOrder) {
  const auto reversed = [paint = crop_where(two_fields)](int band, int x, int y) { return paint(4 - band, x, y); };
  write_raster("scene.tif", {grid, 5, GDT_UInt16, 0, {"thermal", "NIR", "Red", "Green", "Blue"}}, reversed);
  map();
  expect_two_fields();
  {
    const io::Dataset file = write_raster("scene.tif", {grid, 5, GDT_UInt16}, reversed);
    for (int number = 1; const char* wavelength : {"0.72", "0.84", "0.65", "0.56", "0.475"}) {
      file->GetRasterBand(number++)->SetMetadataItem("CENTRAL_WAVELENGTH_UM", wavelength, "IMAGERY");
    }
  }
  map();
  expect_two_fields();
}

TEST_F(Map, ReflectanceAndCountsOfOneSceneGiveOneMap) {
  write_raster("scene.tif", {grid, 4, GDT_Float32, {}, four_bands()},
               [paint = crop_where(two_fields)](int band, int x, int y) { return paint(band, x, y) / 10000; });
  expect_refusal("map scene.tif --model m.safetensors -o out", "--scale 10000");
  map("--scale 10000");
  expect_two_fields();
}

TEST_F(Map, AFinerSceneIsMappedAtTheModelsResolution) {
  write_raster("scene.tif", {utm_grid(300, 260, 5), 4, GDT_UInt16, 0, four_bands()},
               crop_where([](int x, int y) { return two_fields(x / 2, y / 2); }));
  map();
  expect_two_fields();
}

TEST_F(Map, ClassNamesStayText) {
  inference::Model model = threshold_model();
  const std::string name = R"(=小麦 <b>&"x";'--)";
  model.contract.legend[1].name = name;
  inference::save_model(model, "m.safetensors");
  write_scene();
  run_json("map scene.tif --model m.safetensors -o 地块/新");
  EXPECT_THAT(read_text("地块/新/areas.csv"), HasSubstr(R"(7,"'=小麦 <b>&""x"";'--",)"));
  const CPLXMLTreeCloser style(CPLParseXMLFile("地块/新/classes.qml"));
  EXPECT_EQ(CPLGetXMLValue(CPLSearchXMLNode(style.get(), "=paletteEntry")->psNext, "label", ""), name);
  EXPECT_EQ(run_json("evaluate 地块/新/classes.tif --labels 地块/新/classes.tif")["classes"][1]["class_name"], name);
}

TEST_F(Map, OptionsComeFromAConfigFileUnlessTheCommandLineHasThem) {
  write_scene();
  write_text("run.ini", "\xEF\xBB\xBF# nightly\ronly =\u00A0areas\r\noverlap = 4\r\n");
  EXPECT_EQ(map("--config run.ini --overlap 8")["overlap"], 8);
  EXPECT_THAT(files_here(), ::testing::ElementsAre("m.safetensors", "out", "out/areas.csv", "run.ini", "scene.tif"));
}

TEST_F(Map, InfoTellsWhatMappingWouldDo) {
  write_scene();
  const nlohmann::json report = run_json("info scene.tif --model m.safetensors --overlap 0");
  EXPECT_NEAR(report["extent_ha"], 195 / 0.9996 / 0.9996, 1e-4);
  EXPECT_EQ(report["mapping"]["tiles"], 9);
  EXPECT_THAT(run("info m.safetensors").out, HasSubstr("Class 7      crop"));
}

}  // namespace
}  // namespace cropmap::testing
