#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

bool is_wheat(int x, int y) { return x % 40 < 20 && y % 40 < 24; }

class Train : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()}, crop_where(is_wheat));
    write_raster("truth.tif", {grid, 1, GDT_Byte}, [](int, int x, int y) { return is_wheat(x, y); });
  }

  void write_parcels(const std::string& second_crop) const {
    std::vector<Feature> parcels;
    for (const Window& cell : split(grid.window(), 40))
      parcels.push_back({box_wkt({cell.x, cell.y, 20, 24}), cell.y == 0 ? second_crop : "wheat"});
    write_features("parcels.gpkg", grid, parcels, 4326);
  }

  static std::string train(const std::string& more) {
    return "train scene.tif --network lite --epochs 2 --batch 8 -o m.safetensors " + more;
  }

  Grid grid = utm_grid(160, 160);
};

TEST_F(Train, TellsApartClassesAtCountsOf1000And1010) {
  write_raster("scene.tif", {grid, 1, GDT_UInt16}, [](int, int x, int y) { return is_wheat(x, y) ? 1010 : 1000; });
  run_json(train("--labels truth.tif"));
  EXPECT_GT(run_json("evaluate scene.tif --model m.safetensors --labels truth.tif")["mean_iou"], 0.99);
}

TEST_F(Train, MappingSeesWhatTrainingSaw) {
  run_json("simulate --sensor pair -o a --size 256 --seed 1");
  run_json("simulate --sensor pair -o b --size 256 --seed 2");
  const nlohmann::json trained = run_json(
      "train a/ms.tif --pan a/pan.tif --labels a/labels.tif --classes a/classes.csv --val b/ms.tif "
      "--val-pan b/pan.tif --val-labels b/labels.tif --network lite --epochs 2 --batch 8 -o m.safetensors");
  run_json("map b/ms.tif --pan b/pan.tif --model m.safetensors --min-area 0 --precision fp32 -o out");
  const nlohmann::json mapped = run_json("evaluate out/classes.tif --labels b/labels.tif");
  EXPECT_EQ(mapped["confusion_matrix"], trained["validation"]["confusion_matrix"]);
  EXPECT_GT(mapped["overall_accuracy"], 0.85);
  EXPECT_EQ(mapped["simulated"], true);
  EXPECT_EQ(run_json("info m.safetensors")["validation"]["mean_iou"], mapped["mean_iou"]);

  // The record is of the worse of two kinds of int8, and this processor runs one of them.
  const nlohmann::json cost = run_json("info m.safetensors")["precision"]["int8"];
  const std::string evaluate =
      "evaluate b/ms.tif --pan b/pan.tif --labels b/labels.tif --model m.safetensors --device cpu --precision ";
  const nlohmann::json in_bytes = run_json(evaluate + "int8");
  // Every pixel may keep its class, but the average precisions follow the probabilities.
  EXPECT_NE(in_bytes["classes"], run_json(evaluate + "fp32")["classes"]);
  EXPECT_LE(mapped["mean_iou"].get<double>() - in_bytes["mean_iou"].get<double>(),
            cost["mean_iou_lost"].get<double>() + 1e-9);
}

TEST_F(Train, ATeacherAloneIsEnough) {
  inference::save_model(threshold_model(), "teacher.safetensors");
  const nlohmann::json report = run_json(train("--teacher teacher.safetensors --tile 64"));
  EXPECT_EQ(report["validated_against"], "teacher");
  EXPECT_EQ(run_json("info m.safetensors")["validation"]["against"], "teacher");
  const nlohmann::json crop = run_json("map scene.tif --model m.safetensors -o out")["areas"][1];
  EXPECT_EQ(crop["class_value"], 7);
  EXPECT_NEAR(crop["share"], 0.3, 0.01);
  // The teacher is only so sure, and its doubt is learnt too.
  EXPECT_LT(crop["confidence"], 90);
}

TEST_F(Train, ATeacherLabelsGroundThatTheLabelsNeverShow) {
  // Here the crop is dark in blue, which the teacher ignores. In the further imagery, everything else is.
  const auto paint = [](bool dark_crop) {
    return [=](int band, int x, int y) {
      if (band == 3) return is_wheat(x, y) ? 3600.0 : 2400.0;
      return is_wheat(x, y) == dark_crop ? 1500.0 : 4000.0;
    };
  };
  write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()}, paint(true));
  write_raster("more.tif", {grid, 4, GDT_UInt16, 0, four_bands()}, paint(false));
  write_raster("truth.tif", {grid, 1, GDT_Byte}, [](int, int x, int y) { return is_wheat(x, y) ? 7 : 0; });
  inference::save_model(threshold_model(), "teacher.safetensors");
  run_json("export teacher.safetensors -o teacher.onnx");
  const auto score = [](const std::string& options) {
    run_json(train("--labels truth.tif --overwrite " + options));
    return run_json("evaluate more.tif --model m.safetensors --labels truth.tif")["mean_iou"].get<double>();
  };
  EXPECT_LT(score(""), 0.5);
  EXPECT_GT(score("--teacher teacher.onnx --imagery more.tif"), 0.95);
}

TEST_F(Train, ATeacherMustKnowTheSameClasses) {
  inference::save_model(threshold_model(), "teacher.safetensors");
  write_text("classes.csv", "value,name\n0,other\n1,wheat\n");
  expect_refusal(train("--labels truth.tif --classes classes.csv --teacher teacher.safetensors"), "0 other, 7 crop");
  expect_refusal(train("--labels truth.tif --imagery scene.tif"), "--teacher");
  expect_refusal(train(""), "--labels");
}

TEST_F(Train, TheSameSeedGivesTheSameModel) {
  run_json(train("--labels truth.tif --threads 1"));
  const std::string first = read_text("m.safetensors");
  run_json(train("--labels truth.tif --threads 1 --overwrite"));
  EXPECT_TRUE(read_text("m.safetensors") == first);
}

TEST_F(Train, StopsEarlyWhenTheScoreNoLongerRises) {
  const nlohmann::json report =
      run_json("train scene.tif --labels truth.tif --network lite --chip 16 --batch 4 -o m.safetensors");
  EXPECT_EQ(report["stopped_early"], true);
  EXPECT_EQ(report["validation"]["mean_iou"], 1);
}

TEST_F(Train, WheatPolygonsAloneNeedTheRestDeclaredBackground) {
  write_parcels("wheat");
  expect_refusal(train("--labels parcels.gpkg"), "single class");
  expect_refusal(train("--labels parcels.gpkg --unlabelled ignore"), "needs a drawn non-crop class");
  run_json(train("--labels parcels.gpkg --unlabelled background"));
  const nlohmann::json areas = run_json("map scene.tif --model m.safetensors -o out")["areas"];
  EXPECT_EQ(areas[1]["class_name"], "wheat");
  EXPECT_NEAR(areas[1]["share"], 0.3, 0.005);
}

TEST_F(Train, AsksWhatMuchUnlabelledGroundIs) {
  write_parcels("barley");
  expect_refusal(train("--labels parcels.gpkg"), "70% of the valid ground");
  // The star takes labels, never unlabelled ground.
  write_text("classes.csv", "value,name,labels\n0,other,*\n1,wheat,wheat\n");
  expect_refusal(train("--labels parcels.gpkg --classes classes.csv"), "--unlabelled background");
}

TEST_F(Train, RefusesLabelsThatCannotTeach) {
  write_features("far.gpkg", grid, {{box_wkt({900, 900, 20, 20}), "wheat"}});
  expect_refusal(train("--labels far.gpkg"), "miss the image");
  write_text("classes.csv", "value,name,labels\n1,corn,41\n2,soy,42\n");
  expect_refusal(train("--labels truth.tif --classes classes.csv"), "lists none of the labels");
  write_raster("scene.tif", {grid, 1, GDT_UInt16, 0}, [](int, int x, int y) { return is_wheat(x, y) ? 900 + x : 0; });
  expect_refusal(train("--labels truth.tif"), "single class");
}

TEST_F(Train, RefusesPretrainedWeightsOfAnotherNetwork) {
  inference::save_model(threshold_model(), "other.safetensors");
  expect_refusal(
      "train scene.tif --labels truth.tif --network maf-recnet --pretrained other.safetensors -o m.safetensors",
      "backbone");
}

using Evaluate = InTemporaryFolder;

TEST_F(Evaluate, ScoresEqualAHandCount) {
  const auto row = [](std::array<int, 8> values) { return [=](int, int x, int) { return values.at(x); }; };
  write_raster("map.tif", {utm_grid(8, 1), 1, GDT_Byte, 255}, row({0, 0, 1, 1, 1, 0, 255, 1}));
  write_raster("labels.tif", {utm_grid(8, 1), 1, GDT_Byte, 0}, row({9, 8, 9, 21, 22, 21, 21, 0}));
  write_text("classes.csv", "value,name,labels\n0,other,*\n1,grains,21|22\n2,rice,3\n");
  const nlohmann::json scores = run_json("evaluate map.tif --labels labels.tif --classes classes.csv");
  EXPECT_EQ(scores["confusion_matrix"].dump(), "[[2,1,0],[1,2,0],[0,0,0]]");
  EXPECT_DOUBLE_EQ(scores["overall_accuracy"], 4.0 / 6);
  EXPECT_DOUBLE_EQ(scores["mean_iou"], 0.5);
  EXPECT_TRUE(scores["classes"][2]["iou"].is_null());
  // With no legend, a label is a class value, and none of these agrees.
  EXPECT_EQ(run_json("evaluate map.tif --labels labels.tif")["pixels"], 6);
}

}  // namespace
}  // namespace cropmap::testing
