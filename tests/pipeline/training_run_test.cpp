#include <csignal>
#include <thread>

#include "tests/support/farm.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using TrainingRun = Farm;

void stop_once(const std::function<bool()>& is_time, const std::string& command, int signal) {
  const Process process(command);
  for (const Stopwatch clock; !is_time() && clock.seconds() < 120;)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  process.signal(signal);
  process.wait();
}

TEST_F(TrainingRun, AfterKillsItEndsWithTheSameModelAsWithout) {
  const std::string command =
      "train scene.tif --labels truth.tif --network lite --steps 400 --batch 4 --threads 1 --checkpoint 0.1 -o ";
  run_json(command + "whole.safetensors");
  const fs::path state = "m.checkpoint/state.safetensors";
  const fs::path best = "m.checkpoint/best.safetensors";
  stop_once([&] { return fs::exists(state); }, command + "m.safetensors", SIGTERM);
  // A state from before the first validation may be that of step 0.
  stop_once([&] { return fs::exists(best) && fs::last_write_time(state) >= fs::last_write_time(best); },
            command + "m.safetensors", SIGKILL);
  ASSERT_FALSE(fs::exists("m.safetensors"));
  EXPECT_GT(mean_iou(best), 0.9);
  EXPECT_THAT(run(command + "m.safetensors --seed 5").errors, HasSubstr("other data or settings"));
  EXPECT_EQ(run(command + "m.safetensors --seed 5 --overwrite --resume").exit_code, 2);

  EXPECT_GT(run_json(command + "m.safetensors")["resumed_at_step"], 0);
  EXPECT_TRUE(read_text("m.safetensors") == read_text("whole.safetensors"));
  EXPECT_FALSE(fs::exists("m.checkpoint"));
}

TEST_F(TrainingRun, ALossThatIsNoNumberIsSaidToBeSo) {
  const Result result = run("train scene.tif --labels truth.tif --learning-rate 1e30" + quick);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.errors, HasSubstr("stopped being a number"));
  EXPECT_EQ(files_here().size(), 2);
}

TEST_F(TrainingRun, FineTuningKeepsWhatWasLearntForOtherClassesAndBands) {
  run_json("train scene.tif --labels truth.tif" + quick);
  write_text("classes.csv", "value,name,labels\n5,2,2\n6,1,1\n7,0,0\n8,new,9\n");
  const std::string brief =
      "train scene.tif --labels truth.tif --classes classes.csv --use-bands nir,red,green --steps 25 --batch 4 "
      "--learning-rate 1e-5 --balance-areas none --threads 1 --overwrite -o tuned.safetensors ";
  EXPECT_GT(run_json(brief + "--from m.safetensors")["validation"]["overall_accuracy"], 0.9);
  EXPECT_LT(run_json(brief + "--network lite")["validation"]["overall_accuracy"], 0.7);
  expect_refusal(brief + "--from m.safetensors --network unet", "is a lite model");
}

TEST_F(TrainingRun, FoldsGiveTheMeanAndKeepTheBest) {
  const nlohmann::json report = run_json("train scene.tif --labels truth.tif --folds 3" + quick);
  const std::vector<double> each = report["folds"]["mean_iou"]["each"];
  ASSERT_EQ(each.size(), 3);
  EXPECT_NEAR(report["folds"]["mean_iou"]["mean"], (each[0] + each[1] + each[2]) / 3, 1e-12);
  EXPECT_EQ(report["validation"]["mean_iou"], std::ranges::max(each));
  EXPECT_NEAR(run_json("evaluate scene.tif --labels truth.tif --model m.safetensors")["trained_on_share"], 2.0 / 3,
              0.05);
}

TEST_F(TrainingRun, BalancingBringsARareClassBackToItsTrueArea) {
  // The classes overlap, so any push on the odds moves the area.
  const auto is_rare = [](int x, int y) { return noise(9, x, y) < 0.1; };
  write_raster("scene.tif", {grid, 1, GDT_Float32},
               [&](int, int x, int y) { return (is_rare(x, y) ? 0.6 : 0) + noise(1, x, y) + noise(2, x, y); });
  write_raster("truth.tif", {grid, 1, GDT_Byte}, [&](int, int x, int y) { return is_rare(x, y); });
  const auto area_ratio = [&](const std::string& more) {
    run_json("train scene.tif --labels truth.tif --overwrite" + quick + more);
    return run_json("evaluate scene.tif --labels truth.tif --model m.safetensors")["classes"][1]["area_ratio"]
        .get<double>();
  };
  EXPECT_GT(std::abs(area_ratio(" --balance-areas none") - 1), 0.1);
  EXPECT_NEAR(area_ratio(""), 1, 0.04);
}

TEST_F(TrainingRun, ThePapersRecipeAndAblationsAreOptions) {
  const std::string command = "train scene.tif --labels truth.tif -o m.safetensors ";
  expect_refusal(command + "--network lite --without acmix", "no module 'acmix'");
  expect_refusal(command + "--network ob-rf --batch 4", "no neural network");
  expect_refusal(command + "--network resnet50 --chip 24", "8, 16 or a multiple of 32");
  expect_refusal(command + "--network lite --augment flip", "flips");
  const nlohmann::json report = run_json(
      command + "--network ma-recnet --without preprocessing --recipe paper --steps 2 --chip 64 --pretrained none");
  EXPECT_EQ(report["recipe"]["learning_rate"], 1e-4);
  EXPECT_EQ(report["recipe"]["batch"], 2);
  EXPECT_EQ(report["recipe"]["augment"].size(), 9);
  EXPECT_EQ(run_json("info m.safetensors")["network"]["without"].dump(), R"(["preprocessing","skip-gates"])");
}

TEST_F(TrainingRun, PixelsThatShowSinglePlantsGetLargerChips) {
  const std::string command =
      "train scene.tif --labels truth.tif --network lite --steps 1 -o m.safetensors --overwrite";
  EXPECT_EQ(run_json(command)["recipe"]["chip"], 32);
  grid = utm_grid(grid.width, grid.height, 0.02);
  write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()}, crop_where([](int x, int) { return x % 8 < 4; }));
  write_raster("truth.tif", {grid, 1, GDT_Byte}, [](int, int x, int) { return x % 8 < 4; });
  EXPECT_EQ(run_json(command)["recipe"]["chip"], 64);
}

TEST_F(TrainingRun, RobustnessShowsWhatEachCorruptionCosts) {
  // The crop is only just above the model's threshold, in single columns.
  write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()},
               [](int band, int x, int) { return band == 3 && x % 3 == 0 ? 3100 : 2900; });
  write_raster("truth.tif", {grid, 1, GDT_Byte}, [](int, int x, int) { return x % 3 == 0 ? 7 : 0; });
  inference::save_model(threshold_model(), "m.safetensors");
  const nlohmann::json scores = run_json("evaluate scene.tif --labels truth.tif --model m.safetensors --robustness");
  EXPECT_EQ(scores["mean_iou"], 1);
  ASSERT_EQ(scores["robustness"].size(), 10);
  std::map<std::string, double> accuracy;
  for (const nlohmann::json& row : scores["robustness"]) accuracy[row["corruption"]] = row["overall_accuracy"];
  EXPECT_NEAR(accuracy["blur"], 2.0 / 3, 0.01);
  EXPECT_EQ(accuracy["sharpening"], 1);
  EXPECT_NEAR(accuracy["colour"], 1.0 / 3, 1e-9);
  EXPECT_LT(accuracy["noise"], 0.9);
}

using ObjectModels = Farm;

TEST_F(ObjectModels, LearnersMapAlongFieldEdgesAndRankTheirFeatures) {
  for (const char* learner : {"ob-rf", "ob-svm"}) {
    const nlohmann::json report =
        run_json(std::format("train scene.tif --labels truth.tif --network {} -o m.safetensors --overwrite", learner));
    EXPECT_THAT(report["features"][0]["name"].get<std::string>(),
                ::testing::Not(::testing::ContainsRegex("size|deviation|contrast")));
    run_json("map scene.tif --model m.safetensors -o out --overwrite --tile 128");
    EXPECT_GT(run_json("evaluate out/classes.tif --labels truth.tif")["mean_iou"], 0.99) << learner;
    expect_refusal("export m.safetensors -o m.onnx", "only neural networks");
    expect_refusal("map scene.tif --model m.safetensors -o other --tta", "--tta");
  }
}

TEST_F(ObjectModels, AParcelGetsOneClassAcrossTilesAndOtherGroundKeepsItsOwn) {
  const auto is_crop = [](int x, int y) { return x < 150 || y % 20 < 5; };
  write_raster("scene.tif", {grid, 4, GDT_UInt16, 0, four_bands()},
               [&](int band, int x, int y) { return crop_where(is_crop)(band, x, y) + (100 * noise(band, x, y)); });
  write_raster("truth.tif", {grid, 1, GDT_Byte}, [&](int, int x, int y) { return is_crop(x, y) ? 7 : 0; });
  write_features("parcels.gpkg", grid, {{box_wkt({20, 0, 200, 60}), "a"}, {box_wkt({140, 100, 150, 60}), "b"}}, 4326);
  inference::save_model(threshold_model(), "pixels.safetensors");
  run_json("train scene.tif --labels truth.tif --network ob-rf --object-size 4 -o objects.safetensors");
  for (const char* model : {"pixels", "objects"}) {
    run_json(std::format("map scene.tif --model {0}.safetensors --parcels parcels.gpkg --tile 64 --min-area 0 -o {0}",
                         model));
    int wrong = 0;
    for (int pixel = 0; const double value : read_band(std::format("{}/classes.tif", model))) {
      const int x = pixel % 300;
      const int y = pixel++ / 300;
      const bool in_first = x >= 20 && x < 220 && y < 60;
      const bool in_second = x >= 140 && x < 290 && y >= 100 && y < 160;
      wrong += (value == 7) == (in_first || (is_crop(x, y) && !in_second)) ? 0 : 1;
    }
    // The forest misses a few slivers beside the parcels.
    EXPECT_LE(wrong, model == std::string("pixels") ? 0 : 100) << model;
  }
}

TEST_F(ObjectModels, APatchClassifierGoesFromLabelsToAMapAndToOnnx) {
  const nlohmann::json report = run_json(
      "train scene.tif --labels truth.tif --network acmix-resnet50 --pretrained none --steps 60 --batch 16 "
      "--learning-rate 0.003 "
      "--balance-areas none -o m.safetensors");
  EXPECT_EQ(report["validated_on"], "patches");
  write_part("small.tif", "small_truth.tif", {0, 0, 128, 96});
  const nlohmann::json mapped = run_json("map small.tif --model m.safetensors -o out");
  EXPECT_THAT(mapped["patches"].get<int>(), ::testing::AllOf(::testing::Gt(20), ::testing::Lt(128 * 96 / 24)));
  EXPECT_GT(run_json("evaluate out/classes.tif --labels small_truth.tif")["mean_iou"], 0.7);
  run_json("export m.safetensors -o m.onnx");
  run_json("map small.tif --model m.onnx -o exported");
  EXPECT_EQ(read_band("exported/classes.tif"), read_band("out/classes.tif"));
}

}  // namespace
}  // namespace cropmap::testing
