#include "io/csv.h"
#include "tests/support/farm.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using TrainingData = Farm;

TEST_F(TrainingData, ThreeDozenPointsInAnotherCrsGiveAUsefulMap) {
  std::vector<Feature> points{{"", "1"}};
  for (int i = 0; i < 36; ++i) {
    const int x = 15 + (i % 9 * 33);
    const int y = 20 + (i / 9 * 50);
    points.push_back({std::format("POINT ({}.5 {}.5)", x, y), std::to_string(crop_at(x, y))});
  }
  write_features("points.gpkg", grid, points, 4326);
  expect_refusal("train scene.tif --labels points.gpkg --unlabelled background" + quick, "holds points");
  expect_refusal("train scene.tif --labels points.gpkg --label-field corp" + quick, "Its fields are: crop");
  const nlohmann::json report = run_json("train scene.tif --labels points.gpkg" + quick);
  EXPECT_THAT(report["warnings"].dump(),
              ::testing::AllOf(HasSubstr("left out: 1"), HasSubstr("All ground will be mapped as")));
  EXPECT_TRUE(report["before_balancing"].is_null());
  EXPECT_GT(mean_iou(), 0.85);
  run_json("train scene.tif --labels points.gpkg --network ob-rf -o rf.safetensors");
  EXPECT_GT(mean_iou("rf.safetensors"), 0.9);
}

TEST_F(TrainingData, AFolderOfScenesSharesOneFileOfLabels) {
  fs::create_directory("scenes");
  write_part("wide.tif", "truth.tif", {0, 0, 800, 200});
  for (int scene = 0; scene < 4; ++scene)
    write_part(std::format("scenes/{}.tif", scene), "spare.tif", {200 * scene, 0, 200, 200});
  write_part("scenes/far.tif", "spare.tif", {9000, 0, 200, 200});
  const nlohmann::json report = run_json("train scenes --labels truth.tif" + quick);
  EXPECT_EQ(report["scenes"], 4);
  EXPECT_EQ(report["held_out"], "whole acquisitions");
  // Where two scenes share a square of the lattice, it goes to training.
  EXPECT_NEAR(report["validation"]["pixels"], 38000, 2000);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("1 of 5 scenes are left out"));

  const nlohmann::json scores = run_json("evaluate wide.tif --labels truth.tif --model m.safetensors");
  EXPECT_NEAR(scores["trained_on_share"], 0.76, 0.02);
  EXPECT_GT(scores["not_trained_on"]["mean_iou"], 0.95);
  EXPECT_THAT(scores["warnings"].dump(), HasSubstr("the model trained on"));
  run_json("map wide.tif --model m.safetensors -o out");
  EXPECT_EQ(run_json("evaluate out/classes.tif --labels truth.tif")["trained_on_share"], scores["trained_on_share"]);
  EXPECT_THAT(read_text("out/item.json"), ::testing::Not(HasSubstr("\"runs\"")));
  EXPECT_EQ(run_json("evaluate scenes/far.tif --labels spare.tif --model m.safetensors")["trained_on_share"], 0);
}

TEST_F(TrainingData, ScenesThatDoNotFitEachOtherAreRefused) {
  write_raster("fractions.tif", {grid, 4, GDT_Float32, {}, four_bands()},
               [](int band, int x, int y) { return light_at(band, x, y) / 1e4; });
  expect_refusal("train scene.tif fractions.tif --labels truth.tif" + quick, "the same units");
  write_raster("colour.tif", {grid, 3, GDT_UInt16, 0, {"blue", "green", "red"}}, light_at);
  expect_refusal("train scene.tif colour.tif --labels truth.tif" + quick, "nir");
  expect_refusal("train scene.tif colour.tif scene.tif --labels truth.tif --labels truth.tif" + quick,
                 "3 scenes and 2 files");
  expect_refusal("train scene.tif --labels truth.tif --use-bands red,swir" + quick, "'swir'");
  run_json("train scene.tif colour.tif --labels truth.tif --use-bands red,green,blue" + quick);
  EXPECT_EQ(run_json("info m.safetensors")["bands"][0]["name"], "red");
  EXPECT_GT(mean_iou(), 0.95);
}

TEST_F(TrainingData, LabelsBesideTheirSceneAreMovedOntoIt) {
  write_raster("shifted.tif", {grid, 1, GDT_Byte}, [](int, int x, int y) { return crop_at(x + 4, y - 3); });
  const nlohmann::json report = run_json("train scene.tif --labels shifted.tif" + quick);
  EXPECT_EQ(report["label_shifts"][0]["columns"], 4);
  EXPECT_EQ(report["label_shifts"][0]["rows"], -3);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("50 m from its labels"));
  EXPECT_GT(mean_iou(), 0.97);
  EXPECT_TRUE(
      run_json("train scene.tif --labels shifted.tif --label-shift none --overwrite" + quick)["label_shifts"].empty());
}

TEST_F(TrainingData, AClassOnOnlyOneSideIsNamedAndSoIsSharedGround) {
  write_raster("other.tif", {grid, 1, GDT_Byte},
               [](int, int x, int y) { return crop_at(x, y) == 2 ? 3 : crop_at(x, y); });
  write_text("classes.csv", "value,name\n0,grass\n1,wheat\n2,rice\n3,maize\n");
  EXPECT_THAT(
      run_json("train scene.tif --labels truth.tif --classes classes.csv --val scene.tif --val-labels other.tif" +
               quick)["warnings"]
          .dump(),
      ::testing::AllOf(HasSubstr("how well they are learnt: rice"),
                       HasSubstr("only in the validation ground, so they cannot be learnt: maize"),
                       HasSubstr("100% of the validation labels lie on training ground")));
}

TEST_F(TrainingData, LabelMeShapesCoverWhatWasDrawn) {
  fs::create_directory("photos");
  const auto shapes = [](int width) {
    return std::format(R"({{"version": "5.2", "imageWidth": {}, "imageHeight": 80, "imageData": null, "shapes": [
      {{"label": "rust", "points": [[30, 20], [10, 10]], "shape_type": "rectangle"}},
      {{"label": "rust", "points": [[50, 10], [70, 10], [70, 30], [50, 30]]}},
      {{"label": "<i>spot", "points": [[40, 55], [40, 70]], "shape_type": "circle"}},
      {{"label": "rust", "points": [[1, 1], [5, 5]], "shape_type": "line"}}]}})",
                       width);
  };
  for (int photo = 0; photo < 5; ++photo) {
    write_raster(std::format("photos/Leaf{}.TIF", photo), {{100, 80, {}, {}, {}}, 3, GDT_Byte},
                 [](int band, int x, int y) { return 10 + (200 * noise(band, x, y)); });
    write_text(std::format("photos/leaf{}.json", photo), shapes(100));
  }
  const nlohmann::json report = run_json("train photos --unlabelled background" + quick);
  EXPECT_EQ(report["held_out"], "whole acquisitions");
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("left out: 1"));
  const nlohmann::json& classes = report["validation"]["classes"];
  EXPECT_NEAR(classes[1]["labelled_pixels"], 3.1416 * 15 * 15, 12);
  EXPECT_EQ(classes[2]["labelled_pixels"], 600);
  EXPECT_THAT(read_text("m.report.html"),
              ::testing::AllOf(HasSubstr("&lt;i&gt;spot"), ::testing::Not(HasSubstr("<i>spot"))));
  write_text("photos/leaf3.json", shapes(200));
  expect_refusal("train photos --unlabelled background --overwrite" + quick, "drawn on 200 x 80");
  write_text("photos/leaf3.json", shapes(100).substr(0, 150));
  expect_refusal("train photos --unlabelled background --overwrite" + quick, "leaf3.json cannot be read");
}

using Chips = Farm;

TEST_F(Chips, AreGeoreferencedFilteredAndShareNoGroundBetweenSplits) {
  const auto label_at = [](int x, int y) { return x < 200 ? 0 : crop_at(x, y); };
  grid = utm_grid(900, 600);
  write_part("scene.tif", "truth.tif", grid.window());
  write_raster("truth.tif", {grid, 1, GDT_Byte}, [&](int, int x, int y) { return label_at(x, y); });
  const std::string chips = "chips scene.tif --labels truth.tif --size 32 --stride 24 -o tiles";
  const nlohmann::json report = run_json(chips);
  int with_target = 0;
  for (const Window& corner : split({0, 0, 900 - 31, 600 - 31}, 24)) {
    const auto target = std::ranges::count_if(split({corner.x, corner.y, 32, 32}, 1),
                                              [&](const Window& pixel) { return label_at(pixel.x, pixel.y) > 0; });
    with_target += target > 30 ? 1 : 0;
  }
  EXPECT_EQ(report["chips"].get<int>() + report["between_splits"].get<int>(), with_target);
  for (const nlohmann::json& split : report["splits"])
    EXPECT_NEAR(split["class_shares"]["1"], report["splits"][0]["class_shares"]["1"], 0.06);

  std::vector<std::string> owners(grid.window().area());
  for (const io::CsvRecord& row : io::read_csv("tiles/chips.csv", {"name", "split"})) {
    const std::string image = std::format("tiles/{}/images/{}", row["split"], row["name"]);
    std::array<double, 6> terms{};
    open_with_gdal(image)->GetGeoTransform(terms.data());
    const Point corner = grid.transform.inverse()({terms[0], terms[3]});
    const std::vector<double> values = read_band(image, 3);
    const std::vector<double> mask = read_band(std::format("tiles/{}/masks/{}", row["split"], row["name"]));
    for (int i = 0; i < 32 * 32; ++i) {
      const auto x = static_cast<int>(std::lround(corner.x)) + (i % 32);
      const auto y = static_cast<int>(std::lround(corner.y)) + (i / 32);
      ASSERT_NEAR(values[i], light_at(2, x, y), 0.51);
      ASSERT_EQ(mask[i], label_at(x, y));
      ASSERT_THAT(std::exchange(owners[grid.window().offset(x, y)], row["split"]), ::testing::AnyOf("", row["split"]));
    }
  }
  expect_refusal(chips, "--overwrite");
  expect_refusal("chips scene.tif --labels truth.tif --size 1024 -o other", "smaller --size");
}

TEST_F(Chips, TrainAndAreScoredByTheirOwnSplits) {
  const nlohmann::json splits = run_json("chips scene.tif --labels truth.tif --size 32 -o tiles")["splits"];
  const nlohmann::json trained = run_json("train tiles" + quick);
  EXPECT_EQ(trained["scenes"], splits[0]["chips"]);
  EXPECT_EQ(trained["validation"]["pixels"], 1024 * splits[1]["chips"].get<int>());
  const nlohmann::json scores = run_json("evaluate tiles --model m.safetensors");
  EXPECT_EQ(scores["pixels"], 1024 * splits[2]["chips"].get<int>());
  EXPECT_EQ(scores["trained_on_share"], 0);
  EXPECT_GT(scores["mean_iou"], 0.9);

  write_text("tiles/notes.txt", "mine");
  run_json("chips scene.tif --labels truth.tif --size 32 --split 8:2 -o tiles --overwrite");
  EXPECT_FALSE(fs::exists("tiles/test"));
  EXPECT_EQ(read_text("tiles/notes.txt"), "mine");
  expect_refusal("chips tiles --size 16 -o tiles --overwrite", "also an input");
  fs::remove("tiles/chips.csv");
  expect_refusal("chips scene.tif --labels truth.tif --size 32 -o tiles --overwrite", "did not write it");
}

}  // namespace
}  // namespace cropmap::testing
