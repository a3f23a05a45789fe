#include <set>

#include "io/crs.h"
#include "tests/support/maps.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

/// The map has wheat in its first 20 columns, and the ground has it in 30.
int mapped_at(int x, int /*y*/) { return x < 20 ? 1 : 0; }

class Sample : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    write_map("map.tif", grid, mapped_at);
    write_text("classes.csv", "value,name,labels\n0,other,*\n1,小麦,\n2,rice,\n");
  }

  void fill_in(const std::string& path, const std::function<std::string(int point, Point pixel)>& label) const {
    const io::Dataset file(GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR | GDAL_OF_UPDATE));
    OGRLayer& layer = *file->GetLayer(0);
    file->StartTransaction();
    for (int number = 1; number <= layer.GetFeatureCount(); ++number) {
      const OGRFeatureUniquePtr point(layer.GetFeature(number));
      const OGRPoint& place = *point->GetGeometryRef()->toPoint();
      point->SetField("reference", label(number, grid.transform.inverse()({place.getX(), place.getY()})).c_str());
      ASSERT_EQ(layer.SetFeature(point.get()), OGRERR_NONE);
    }
    file->CommitTransaction();
  }

  static std::string truth(int /*point*/, Point pixel) { return pixel.x < 30 ? "小麦" : "Other"; }
  static nlohmann::json stats(const std::string& more) {
    return run_json("stats map.tif --classes classes.csv --pixels " + more);
  }

  Grid grid = utm_grid(100, 100);
};

TEST_F(Sample, DrawsDifferentPixelsOfEachClassRepeatably) {
  write_map("map.tif", grid, [](int x, int y) { return x == 0 && y < 3 ? 2 : mapped_at(x, y); });
  run_json("sample map.tif -o a.gpkg --points 403 --per-class 100");
  std::map<double, int> counts;
  std::set<std::string> places;
  for (const ReadFeature& point : read_features("a.gpkg")) {
    ++counts[point.number("stratum")];
    places.insert(point.shape->exportToWkt());
    const double x = (point.shape->toPoint()->getX() - 500000) / 10;
    EXPECT_EQ(point.number("stratum") == 0, x > 20);
    EXPECT_EQ(x - std::floor(x), 0.5);
  }
  EXPECT_EQ(counts, (std::map<double, int>{{0, 300}, {1, 100}, {2, 3}}));
  EXPECT_EQ(places.size(), 403);
  for (const char* words : {"-o a.csv", "-o b.csv", "-o c.csv --seed 1"})
    run_json(std::string("sample map.tif ") + words);
  EXPECT_EQ(read_text("a.csv"), read_text("b.csv"));
  EXPECT_NE(read_features("a.csv")[0].fields.at("latitude"), read_features("c.csv")[0].fields.at("latitude"));
}

TEST_F(Sample, EveryHectareHasTheSameChanceInAMapInDegrees) {
  write_map("world.tif", {400, 400, {{0, 0.2, 0, 80, 0, -0.2}}, io::geographic_crs(), {}}, [](int, int) { return 1; });
  run_json("sample world.tif -o points.csv --points 4000");
  const auto northern = std::ranges::count_if(read_features("points.csv"),
                                              [](const auto& point) { return point.number("latitude") > 40; });
  const double degree = std::numbers::pi / 180;
  EXPECT_NEAR(northern / 4000.0, 1 - (std::sin(40 * degree) / std::sin(80 * degree)), 0.025);
}

TEST_F(Sample, AFilledInSampleCorrectsTheAreasOfTheMapAndOfLargeZones) {
  run_json("sample map.tif -o points.gpkg --per-class 400");
  fill_in("points.gpkg", truth);
  const nlohmann::json report = stats("--reference points.gpkg");
  const nlohmann::json& wheat = report["areas"][1];
  const double missed = report["accuracy"]["confusion_matrix"][1][0].get<double>() / 400;
  EXPECT_NEAR(wheat["estimated_pixels"], 2000 + (8000 * missed), 1e-6);
  EXPECT_NEAR(wheat["ci95_pixels"], 1.96 * 8000 * std::sqrt(missed * (1 - missed) / 399), 1e-6);
  EXPECT_NEAR(wheat["estimated_pixels"], 3000, 1.5 * wheat["ci95_pixels"].get<double>());
  EXPECT_EQ(report["areas"][2]["estimated_pixels"], 0);
  EXPECT_NEAR(run_json("evaluate map.tif --labels points.gpkg --classes classes.csv")["overall_accuracy"],
              1 - (0.8 * missed), 1e-6);

  write_features("zones.gpkg", grid, {{box_wkt({0, 0, 50, 50}), ""}, {box_wkt({90, 90, 5, 5}), ""}});
  const nlohmann::json zones = stats("--reference points.gpkg --zones zones.gpkg")["zones"];
  EXPECT_NEAR(zones[0]["小麦_estimated_pixels"], 1500, 1.5 * zones[0]["小麦_ci95_pixels"].get<double>());
  EXPECT_LT(zones[0]["小麦_ci95_pixels"], 250);
  EXPECT_TRUE(zones[1]["小麦_estimated_pixels"].is_null());
}

TEST_F(Sample, PointsOfAnotherMapOrOfNoDesignGetAMatrixButNoInterval) {
  run_json("sample map.tif -o points.gpkg");
  fill_in("points.gpkg", truth);
  write_features("picked.gpkg", grid,
                 {{"POINT(5 5)", "1"}, {"POINT(6 5)", "1"}, {"POINT(25 5)", "1"}, {"POINT(50 5)", "barley"}}, 4326);
  write_map("map.tif", grid, [](int x, int y) { return x == 99 && y == 99 ? 1 : mapped_at(x, y); });
  for (const auto& [file, cause] :
       {std::pair("points.gpkg", "another map"), std::pair("picked.gpkg", "no sampling design")}) {
    const nlohmann::json report = stats(std::string("--reference ") + file);
    EXPECT_THAT(report["warnings"].dump(), HasSubstr(cause));
    EXPECT_FALSE(report["areas"][0].contains("ci95_pixels"));
  }
  const nlohmann::json vouched = stats("--reference picked.gpkg --stratified");
  EXPECT_EQ(vouched["accuracy"]["confusion_matrix"].dump(), "[[1,0,0],[1,2,0],[0,0,0]]");
  EXPECT_EQ(vouched["areas"][0]["estimated_pixels"], 7999 / 2.0);
}

TEST_F(Sample, AStratumWithOnePointIsNamedAndGetsNoInterval) {
  run_json("sample map.tif -o points.gpkg");
  fill_in("points.gpkg", [wheat = 0](int point, Point pixel) mutable {
    return pixel.x < 20 && ++wheat > 1 ? "" : truth(point, pixel);
  });
  const nlohmann::json report = stats("--reference points.gpkg");
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("no interval can be given: 小麦"));
  EXPECT_TRUE(report["areas"][1]["ci95_pixels"].is_null());
  EXPECT_GT(report["areas"][1]["estimated_pixels"], 2000);
}

TEST_F(Sample, ATableSavedByExcelReadsLikeACleanOne) {
  write_text("clean.csv", "x,y,reference\n500055.5,6199905,小麦\n500255,6199905,小麦\n500905,6199905.5,other\n");
  write_text("excel.csv",
             "\xEF\xBB\xBFSurvey;;\r\n\r\nX;Y;Reference\r\n500055,5;6199905;小麦\r\n;;\r\n500255;6199905; "
             "小麦\r\n500905;6199905,5;OTHER\r\n");
  EXPECT_EQ(stats("--reference excel.csv")["accuracy"], stats("--reference clean.csv")["accuracy"]);
  EXPECT_EQ(stats("--reference clean.csv")["accuracy"]["confusion_matrix"][1].dump(), "[1,1,0]");
}

TEST_F(Sample, RefusesASampleThatCannotBeUsed) {
  expect_refusal("sample map.tif -o points.gpkg --points 3", "too few");
  run_json("sample map.tif -o points.gpkg");
  expect_refusal("stats map.tif --reference points.gpkg", "filled in");
  fill_in("points.gpkg", [](int point, Point pixel) { return point == 7 ? "ricee" : truth(point, pixel); });
  expect_refusal("stats map.tif --classes classes.csv --reference points.gpkg",
                 "Point 7 of points.gpkg is labelled 'ricee'");
  write_text("lost.csv", "x,y,stratum\n500055,6199905,1\n");
  expect_refusal("stats map.tif --reference lost.csv", "no field 'reference'");
  write_text("swapped.csv", "longitude,latitude,reference\n55.94,9.001,1\n");
  expect_refusal("stats map.tif --reference swapped.csv", "none falls on map.tif");
}

}  // namespace
}  // namespace cropmap::testing
