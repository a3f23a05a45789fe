#include "pipeline/batch/scene_runner.h"
#include "tests/support/delivery.h"
#include "tests/support/region.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Not;

constexpr Window kWest{0, 0, 120, 100};
constexpr Window kEast{80, 0, 120, 100};

class Batch : public InBatchFolder {
 protected:
  void SetUp() override {
    InBatchFolder::SetUp();
    write_scene("in/a.tif", {kWest});
    write_scene("in/b.tif", {kEast});
  }

  /// Its class 7 is where the other's is not.
  static void save_opposite_model() {
    inference::Model model = threshold_model();
    for (float& weight : model.weights["stem.weight"].values) weight = -weight;
    inference::save_model(model, "m.safetensors");
  }

  static std::string folder_of(const nlohmann::json& report, const std::string& start) {
    return "out/scenes/" + scene_in(report, start)["scene"].get<std::string>();
  }

  static std::vector<nlohmann::json> log_lines() {
    std::istringstream text(read_text("out/log.jsonl"));
    std::vector<nlohmann::json> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(nlohmann::json::parse(line));
    return lines;
  }
};

TEST_F(Batch, ASecondRunDoesOnlyWhatIsNewOrChanged) {
  const nlohmann::json first = batch();
  for (const char* file : {"classes.tif", "confidence.tif", "fields.gpkg", "areas.csv", "report.html", "item.json"}) {
    EXPECT_TRUE(fs::exists(folder_of(first, "a") + "/" + file)) << file;
    EXPECT_TRUE(fs::exists(fs::path("out") / file)) << file;
  }
  const fs::path edition = fs::canonical("out/areas.csv");
  fs::create_directory("in/done");
  fs::copy_file("in/a.tif", "in/done/renamed.tif");
  fs::remove("in/a.tif");
  EXPECT_EQ(batch("--settle 0")["counts"]["unchanged"], 2);
  EXPECT_EQ(fs::canonical("out/areas.csv"), edition);

  // The same size and the same time, but other pixels.
  const auto time = fs::last_write_time("in/b.tif");
  write_scene("in/b.tif", {kEast, [](int, int) { return true; }});
  fs::last_write_time("in/b.tif", time);
  const nlohmann::json third = batch("--settle 0");
  EXPECT_EQ(scene_in(third, "b")["status"], "mapped");
  EXPECT_EQ(folder_of(third, "b"), folder_of(first, "b"));
  EXPECT_THAT(read_land("out/classes.vrt", {120, 0, 80, 100}), Each(7));

  fs::remove(folder_of(first, "a") + "/fields.gpkg");
  fs::remove("out/areas.csv");
  EXPECT_EQ(batch("--settle 0")["counts"]["mapped"], 1);
  EXPECT_TRUE(fs::exists(folder_of(first, "a") + "/fields.gpkg") && fs::exists("out/areas.csv"));
  EXPECT_EQ(batch("--settle 0 --overwrite")["counts"]["mapped"], 2);
}

TEST_F(Batch, ZonesAndCleanUpNeverRerunTheNetwork) {
  batch();
  write_features("zones.gpkg", land_grid(), {{box_wkt(kWest), "west"}});
  const nlohmann::json zoned = batch("--zones zones.gpkg");
  EXPECT_EQ(zoned["counts"]["unchanged"], 2);
  EXPECT_EQ(zoned["cells_written"], 0);
  fs::remove("zones.gpkg");
  write_features("zones.gpkg", land_grid(), {{box_wkt({0, 0, 10, 10}), "corner"}});
  batch("--zones zones.gpkg");
  EXPECT_NEAR(read_features("out/zones.csv")[0].number("mapped_ha"), 1, 0.01);

  const nlohmann::json sieved = batch("--min-area 20000");
  const std::vector<nlohmann::json> lines = log_lines();
  EXPECT_EQ(std::ranges::count_if(
                lines, [](const nlohmann::json& line) { return line["event"] == "resumed" && line["tiles"] == 6; }),
            2);
  run_json("map in/a.tif --model m.safetensors --min-area 20000 -o alone");
  EXPECT_EQ(read_band(folder_of(sieved, "a") + "/classes.tif"), read_band("alone/classes.tif"));
  EXPECT_EQ(imagery_in(folder_of(sieved, "a") + "/report.html"), imagery_in("alone/report.html"));
}

TEST_F(Batch, ANewModelRedoesItsScenesAndNeverMixesWithTheOld) {
  batch("--min-area 0");
  const std::string before = contents_of_region("out");
  fs::rename("in/b.tif", "b.tif");
  const nlohmann::json without = batch("--min-area 0");
  EXPECT_EQ(scene_in(without, "b")["status"], "kept");
  EXPECT_EQ(without["region"], "unchanged");

  save_opposite_model();
  const nlohmann::json held = batch("--min-area 0", 3);
  EXPECT_EQ(held["region"], "held back");
  EXPECT_THAT(held["warnings"][0], HasSubstr("its input is gone"));
  EXPECT_EQ(contents_of_region("out"), before);
  EXPECT_THAT(read_text("out/metrics.prom"), ::testing::ContainsRegex("held_back.* 1.000"));

  const auto opposite = [](int x, int y) { return !patchwork(x, y); };
  batch("--min-area 0 --allow-shrink");
  EXPECT_EQ(read_band("out/classes.tif"), true_classes(kWest, {kWest}, opposite));
  fs::rename("b.tif", "in/b.tif");
  batch("--min-area 0");
  EXPECT_EQ(read_band("out/classes.tif"), true_classes({0, 0, 200, 100}, {kWest, kEast}, opposite));
}

TEST_F(Batch, ABadNightKeepsTheMap) {
  batch();
  const fs::path edition = fs::canonical("out/classes.tif");
  fs::rename("in", "unmounted");
  EXPECT_THAT(scene_in(batch("", 3), "/")["reason"], HasSubstr("cannot be listed"));
  fs::create_directory("in");
  EXPECT_THAT(batch()["warnings"][0], HasSubstr("No scene was found"));
  fs::rename("unmounted", "in");

  fs::copy_file("m.safetensors", "good.safetensors");
  inference::Model unfit = threshold_model();
  unfit.contract.bands[3] = {"swir1", 1600};
  inference::save_model(unfit, "m.safetensors");
  EXPECT_EQ(batch("", 3)["region"], "held back");
  write_text("m.safetensors", "half a model");
  EXPECT_EQ(run(batch_words()).exit_code, 2);
  EXPECT_THAT(log_lines().back()["error"], HasSubstr("m.safetensors"));
  EXPECT_THAT(read_text("out/metrics.prom"), ::testing::ContainsRegex("exit_code.* 2.000"));
  fs::rename("good.safetensors", "m.safetensors");
  EXPECT_EQ(batch()["counts"]["unchanged"], 2);

  write_scene("in/b.tif", {kEast, patchwork, {}, "", [](int x, int) { return x > 130; }});
  EXPECT_THAT(batch("", 3)["warnings"][0], HasSubstr("it now shows"));
  EXPECT_EQ(fs::canonical("out/classes.tif"), edition);
}

TEST_F(Batch, BadScenesAreListedAndTheRestGoOn) {
  batch();
  const std::string before = contents_of_region("out");
  write_text("in/GF2_PMS1_E1_N1_20210420_L1A1.tar.gz", "\x1f\x8b and then rubbish");
  write_text("in/=cmd<b>.tif", "not a TIFF");
  write_raster("in/nowhere.tif", {{64, 64, {}, {}, {}}, 4, GDT_UInt16, 0, four_bands()}, crop_where(patchwork));
  fs::resize_file("in/b.tif", fs::file_size("in/b.tif") / 2);
  const Result result = run(batch_words("--settle 0 --quiet"));
  EXPECT_EQ(result.exit_code, 3);
  for (const char* cause :
       {"1 unchanged, 4 failed", "L1A1.tar.gz is truncated or damaged", "is not a raster", "has no CRS", "b.tif is"})
    EXPECT_THAT(result.out, HasSubstr(cause));
  EXPECT_EQ(contents_of_region("out"), before);
  EXPECT_THAT(read_text("out/report.html"), HasSubstr("has no CRS"));
  EXPECT_THAT(read_text("out/report.html"), Not(HasSubstr("cmd<b>")));
  EXPECT_THAT(read_text("out/status.csv"), HasSubstr("\n'=cmd_b_"));
  EXPECT_THAT(read_text("out/metrics.prom"), HasSubstr(R"(status="failed"} 4.000)"));
}

TEST_F(Batch, AFileThatJustChangedWaitsForTheNextRun) {
  fs::last_write_time("in/b.tif", fs::file_time_type::clock::now() - std::chrono::seconds(40));
  EXPECT_EQ(scene_in(batch(), "b")["status"], "arriving");
  EXPECT_EQ(open_with_gdal("out/classes.tif")->GetRasterXSize(), kWest.width);
  fs::last_write_time("in/b.tif", fs::file_time_type::clock::now() - std::chrono::seconds(70));
  EXPECT_EQ(scene_in(batch(), "b")["status"], "mapped");
}

TEST_F(Batch, SameNamedFlightsStayApartAndOtherRastersAreNoInputs) {
  fs::remove_all("in");
  write_scene("in/north/ortho.tif", {kWest});
  write_scene("in/south/ortho.tif", {kEast});
  write_scene("in/south/ortho_preview.tif", {kEast});
  write_raster("in/south/heights.tif", {land_grid().part(kEast)}, [](int, int, int) { return 200; });
  for (const int mapped : {2, 0}) {
    const nlohmann::json report = run_json(batch_words("--settle 0", "in/out"));
    EXPECT_EQ(report["counts"]["mapped"], mapped);
    EXPECT_EQ(report["scenes"].size(), 2);
    EXPECT_EQ(report["passed_over"].size(), 2);
  }
  write_scene("in/south/ortho.tif", {{0, 500, 64, 64}});
  const nlohmann::json report = run_json(batch_words("--settle 0", "in/out"));
  EXPECT_EQ(report["counts"]["kept"], 1);
  EXPECT_EQ(report["scenes"].size(), 3);
}

TEST_F(Batch, ADeliveryCountsOnceInAnyFormAndACloudyOneIsNoFailure) {
  fs::remove_all("in");
  inference::Model model = threshold_model();
  model.contract.pixel_size = Point{0.8, 0.8};
  inference::save_model(model, "m.safetensors");
  const std::string options = "--settle 0 --allow-mismatch --height 200 --max-cloud 40";
  run_json("simulate -o in/packed --size 256 --cloud 0");
  fs::rename(member("in/packed", ".tar.gz"), "in/packed/download.tgz");
  run_json("simulate -o unpacked --size 256 --cloud 0 --unpacked");
  run_json("simulate -o in/cloudy --size 256 --cloud 100 --place 116.81,37.5 --no-truth");
  const nlohmann::json first = batch(options);
  EXPECT_EQ(scene_in(first, std::string(pipeline::SimulatedGaofen::kProduct))["status"], "mapped");
  EXPECT_EQ(first["counts"]["skipped"], 1);

  fs::rename("unpacked", "in/unpacked");
  for (int round = 0; round < 2; ++round) {
    const nlohmann::json report = batch(options);
    EXPECT_EQ(report["scenes"].size(), 2);
    EXPECT_EQ(report["counts"]["unchanged"], 1);
    fs::remove_all("in/packed");
  }
  const std::vector<nlohmann::json> lines = log_lines();
  EXPECT_EQ(std::ranges::count(lines, "scene", [](const nlohmann::json& line) { return line["event"]; }), 2);
}

TEST_F(Batch, InputsAndOptionsComeFromPatternsListsAndConfigFiles) {
  write_scene("more/deep/c.tif", {{0, 200, 64, 64}});
  write_scene("more/d.tif", {{0, 300, 64, 64}});
  write_text("list.txt", "\xEF\xBB\xBF# tonight\r\n\r\n\"more/d.tif\" \r\n");
  write_text("night.ini",
             "input = in/[a].tif\ninput = more/**/c.*\nlist = list.txt\nmodel = m.safetensors\noutput = out\nonly = "
             "classes\nmetrics = crops.prom\n");
  EXPECT_EQ(run_json("batch --config night.ini")["counts"]["mapped"], 3);
  EXPECT_TRUE(fs::exists("out/classes.tif") && fs::exists("crops.prom"));
  EXPECT_FALSE(fs::exists("out/fields.gpkg"));
}

TEST_F(Batch, TheSceneTableGivesEachSceneItsOwnValues) {
  write_raster("in/cloud.tif", {land_grid().part({150, 0, 20, 20}), 1, GDT_Byte}, [](int, int, int) { return 1; });
  backdate("in/cloud.tif");
  batch();
  write_text("in/table.csv",
             "Spring\n\nScene;Date;Mask;Aerosol depth;Note\nb.tif;2021/4/9;cloud.tif;0,3;\n;;;;\nelse;;;;late\n");
  const nlohmann::json report = batch("--scene-table in/table.csv");
  EXPECT_EQ(scene_in(report, "a")["status"], "unchanged");
  EXPECT_EQ(scene_in(report, "b")["date"], "2021-04-09");
  EXPECT_THAT(report["warnings"][0], HasSubstr("not among the inputs: else"));
  EXPECT_THAT(read_land("out/classes.vrt", {150, 0, 20, 20}), Each(255));
  EXPECT_THAT(read_text(folder_of(report, "b") + "/item.json"), HasSubstr(R"("aot": "0.3")"));

  write_raster("in/cloud.tif", {land_grid().part({150, 0, 20, 100}), 1, GDT_Byte}, [](int, int, int) { return 1; });
  EXPECT_EQ(scene_in(batch("--scene-table in/table.csv"), "b")["status"], "arriving");
  backdate("in/cloud.tif");
  batch("--scene-table in/table.csv");
  EXPECT_THAT(read_land("out/classes.vrt", {150, 0, 20, 100}), Each(255));
}

TEST_F(Batch, MistakesAreRefusedBeforeAnythingIsWritten) {
  write_scene("in/again/a.tif", {{0, 200, 64, 64}});
  for (const auto& [table, cause] : {std::pair("scene,maks\nb,x\n", "column 'maks'"),
                                     {"scene,date\nb,04/05/2021\n", "row 2: write the date"},
                                     {"scene,aot\na.tif,1\n", "Write more of its path"},
                                     {"scene,aot\nb,1\nb.tif,2\n", "rows 2 and 3"}}) {
    write_text("table.csv", table);
    expect_refusal(batch_words("--scene-table table.csv"), cause);
  }
  for (const auto& [words, cause] : {std::pair("--dem none.tif", "none.tif does not exist"),
                                     {"--zones none.gpkg", "does not exist"},
                                     {"--dates 2021", "--dates takes"},
                                     {"--shard 5/4", "--shard takes"},
                                     {"--co NO=1", "--co"},
                                     {"--only nothing", "--only takes"},
                                     {"--tile 50", "multiple of"},
                                     {"--executor slurm --shard 1/2", "divides the work"},
                                     {"--device cuda:99", "not available"}}) {
    expect_refusal(batch_words(words), cause);
  }
  expect_refusal("batch none --model m.safetensors -o out", "cannot be listed");
  expect_refusal(batch_words("", "."), "output folder");
  run_json("map in/a.tif --model m.safetensors -o single");
  expect_refusal(batch_words("", "single"), "Add --overwrite");
  write_scene("mine/scenes/a.tif", {kWest});
  expect_refusal(batch_words("--overwrite", "mine"), "that no batch made");
  fs::create_directories("later/.batch");
  write_text("later/.batch/format", "2\n");
  expect_refusal(batch_words("", "later"), "format 2");
}

TEST_F(Batch, ADryRunListsTheWorkAndTheGapsAndWritesNothing) {
  write_features("zones.gpkg", land_grid(), {{box_wkt({0, 0, 200, 150}), "county"}});
  const std::vector<std::string> before = files_here();
  const nlohmann::json forecast = batch("--dry-run --zones zones.gpkg")["forecast"];
  EXPECT_EQ(files_here(), before);
  EXPECT_NEAR(forecast["hectares"], 240, 0.5);
  EXPECT_NEAR(forecast["gaps"]["hectares"], 100, 0.5);
  EXPECT_GT(forecast["seconds"], 0);

  batch();
  write_scene("in/c.tif", {{0, 100, 64, 64}});
  EXPECT_THAT(run(batch_words("--dry-run")).out,
              ::testing::ContainsRegex("2 unchanged, 1 pending.*c.tif.*Mapping 40.99 ha.*mapped so far"));
}

TEST_F(Batch, ShardsAndAFinalRunGiveTheSameAsOneRun) {
  write_scene("in/c.tif", {{40, 60, 120, 100}, patchwork, {3, 1}});
  run_json(batch_words("", "at_once"));
  EXPECT_EQ(batch("--shard 0/2")["counts"]["mapped"], 2);
  EXPECT_EQ(batch("--shard 2/2")["counts"]["unchanged"], 2);
  EXPECT_EQ(batch("--shard 1/2")["counts"]["mapped"], 1);
  EXPECT_FALSE(fs::exists("out/classes.vrt"));
  EXPECT_EQ(batch()["counts"]["unchanged"], 3);
  EXPECT_EQ(contents_of_region("out"), contents_of_region("at_once"));
}

TEST(BatchDevices, ScenesSpreadOverAllGpus) {
  using pipeline::devices_for;
  EXPECT_THAT(devices_for("auto", 3, std::nullopt, 32), ElementsAre("cuda:0", "cuda:1", "cuda:2"));
  EXPECT_THAT(devices_for("cuda", 2, 3, 32), ElementsAre("cuda:0", "cuda:1", "cuda:0"));
  EXPECT_THAT(devices_for("cuda:1", 4, std::nullopt, 32), ElementsAre("cuda:1"));
  EXPECT_THAT(devices_for("auto", 0, std::nullopt, 1), ElementsAre("cpu"));
  EXPECT_THAT(devices_for("cpu", 2, std::nullopt, 2), ElementsAre("cpu", "cpu"));
}

}  // namespace
}  // namespace cropmap::testing
