#include <gdal_rat.h>

#include "io/digest.h"
#include "tests/support/maps.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

class Deliverables : public InTemporaryFolder {
 protected:
  /// A field with pinholes in it and specks around it.
  void SetUp() override {
    InTemporaryFolder::SetUp();
    inference::save_model(threshold_model(), "m.safetensors");
    write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()},
                 crop_where([](int x, int y) { return (x < 100) != (noise(3, x, y) < 0.15); }));
  }

  static nlohmann::json map(const std::string& more = "") {
    return run_json("map scene.tif --model m.safetensors -o out --overwrite " + more);
  }

  Grid grid = utm_grid(150, 130);
};

TEST_F(Deliverables, RasterPolygonsAndTablesAgreeAfterSmallPatchesMerge) {
  const nlohmann::json report = map("--min-area 800 --simplify 0");
  const std::vector<ReadFeature> fields = read_features("out/fields.gpkg");
  EXPECT_EQ(rasterised(fields, grid), read_band("out/classes.tif"));
  double crop = 0;
  for (const ReadFeature& field : fields) {
    EXPECT_GE(field.number("area_ha"), 0.08);
    crop += field.number("class_value") == 7 ? field.number("area_ha") : 0;
  }
  EXPECT_NEAR(read_features("out/areas.csv")[1].number("area_ha"), crop, 1e-7);
  run_json("stats out/classes.tif -o again.csv");
  EXPECT_EQ(read_text("again.csv"), read_text("out/areas.csv"));
  EXPECT_LT(report["polygons"].get<int>() * 20, map("--min-area 0")["polygons"]);
}

TEST_F(Deliverables, VectorizeGivesAMapsOwnPolygons) {
  map("--min-area 200");
  run_json("vectorize out/classes.tif -o again.gpkg");
  const std::vector<ReadFeature> first = read_features("out/fields.gpkg");
  const std::vector<ReadFeature> second = read_features("again.gpkg");
  ASSERT_EQ(first.size(), second.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    EXPECT_EQ(first[i].fields, second[i].fields);
    EXPECT_TRUE(first[i].shape->Equals(second[i].shape.get()));
  }
}

TEST_F(Deliverables, ZonesAreThoseOfStatsAndAreCheckedBeforeMapping) {
  write_features("parcels.gpkg", grid, {{box_wkt({5, 5, 40, 40}), "wheat"}, {box_wkt({110, 5, 30, 40}), "wheat"}},
                 4326);
  EXPECT_EQ(map("--zones parcels.gpkg --declared crop")["zones_differing"], 1);
  run_json("stats out/classes.tif --zones parcels.gpkg --declared crop -o again.csv");
  EXPECT_EQ(read_text("again.csv"), read_text("out/zones.csv"));
  EXPECT_EQ(read_features("out/zones.gpkg")[0].number("confidence"), 73);
  expect_refusal("map scene.tif --model m.safetensors -o new --zones parcels.gpkg --zone-field name",
                 "no field 'name'");
}

TEST_F(Deliverables, TheConfidenceOfAnotherRunIsNotUsed) {
  map();
  EXPECT_FALSE(run_json("evaluate out/classes.tif --labels out/classes.tif")["mean_ap"].is_null());
  map("--only classes --overlap 2");
  EXPECT_TRUE(run_json("evaluate out/classes.tif --labels out/classes.tif")["mean_ap"].is_null());
}

TEST_F(Deliverables, AModelIsScoredOnPointsByItsProbabilities) {
  write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()},
               [](int band, int x, int) { return band == 3 ? 2000 + (15 * x) : 3000; });
  write_features(
      "points.gpkg", grid,
      {{"POINT(10 5)", "town"}, {"POINT(90 5)", "wheat"}, {"POINT(110 70)", "town"}, {"POINT(140 120)", "wheat"}});
  const nlohmann::json crop = run_json("evaluate scene.tif --model m.safetensors --labels points.gpkg")["classes"][1];
  EXPECT_NEAR(crop["ap"], (1 + (2.0 / 3)) / 2, 1e-9);
  EXPECT_EQ(crop["area_ratio"], 1.5);
}

TEST_F(Deliverables, TheRasterHasAnAttributeTableOfJustItsClasses) {
  map();
  const io::Dataset file = open_with_gdal("out/classes.tif");
  const GDALRasterAttributeTable& table = *file->GetRasterBand(1)->GetDefaultRAT();
  EXPECT_EQ(table.GetRowCount(), 2);
  EXPECT_STREQ(table.GetValueAsString(table.GetRowOfValue(7), table.GetColOfUsage(GFU_Name)), "crop");
  EXPECT_EQ(table.GetValueAsInt(1, table.GetColOfUsage(GFU_Green)), 160);
}

TEST_F(Deliverables, TheItemPlacesTheMapAndRecordsHowItWasMade) {
  map("--date 2021-04-20");
  const nlohmann::json item = nlohmann::json::parse(read_text("out/item.json"));
  const nlohmann::json& properties = item["properties"];
  EXPECT_EQ(properties["datetime"], "2021-04-20T00:00:00Z");
  EXPECT_EQ(properties["proj:code"], "EPSG:32632");
  EXPECT_EQ(properties["proj:transform"], nlohmann::json::parse("[10, 0, 500000, 0, -10, 6200000]"));
  EXPECT_NEAR(item["bbox"][0], 9, 1e-9);
  EXPECT_EQ(item["assets"]["classes"]["classification:classes"][1]["color_hint"], "00A000");
  for (const nlohmann::json& asset : item["assets"])
    EXPECT_TRUE(std::filesystem::exists("out/" + asset["href"].get<std::string>()));
  EXPECT_EQ(properties["cropmap:model"]["sha256"], io::sha256_of_text(read_text("m.safetensors")));
  EXPECT_EQ(io::sha256_of_text("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  // GDAL's reader of STAC items finds the raster by them.
  std::filesystem::current_path("out");
  const io::Dataset placed = open_with_gdal(R"(STACIT:"item.json":asset=classes)");
  EXPECT_EQ(placed->GetRasterXSize(), 150);
}

TEST_F(Deliverables, WhatIsHandedOnHasNoPasswordOrSignature) {
  // A local file whose name reads like a signed URL.
  std::filesystem::create_directories("https:/me:hunter2@host");
  std::filesystem::copy("scene.tif", "https:/me:hunter2@host/scene.tif?sig=hunter2");
  run_json("map ./https://me:hunter2@host/scene.tif?sig=hunter2 --model m.safetensors -o out");
  for (const char* file : {"out/item.json", "out/report.html"}) {
    EXPECT_THAT(read_text(file), HasSubstr("host/scene.tif"));
    EXPECT_EQ(read_text(file).find("hunter2"), std::string::npos);
  }
}

}  // namespace
}  // namespace cropmap::testing
