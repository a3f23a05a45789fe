#include "tests/support/photos.h"

#include <ogrsf_frmts.h>

#include <opencv2/imgproc.hpp>

#include "io/csv.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using ::testing::Not;

constexpr const char* kBlight = "=blight <b>";

std::map<std::string, io::CsvRecord> rows_of(const std::string& path) {
  std::map<std::string, io::CsvRecord> rows;
  for (const io::CsvRecord& row : io::read_csv(path, {"file"})) rows.emplace(row["file"], row);
  return rows;
}

class LeafPhotos : public InTemporaryFolder {
 protected:
  static cv::Mat leaf(int seed, bool blighted) {
    return blotches(seed, {120, 90}, blighted ? cv::Scalar(160, 110, 60) : cv::Scalar(70, 150, 70));
  }

  static void write_set(const std::string& folder, int first, int count) {
    for (int seed = first; seed < first + count; ++seed)
      write_photo(std::format("{}/{}/{}.jpg", folder, seed % 2 == 0 ? "healthy" : kBlight, seed),
                  leaf(seed, seed % 2 == 1));
  }

  static json train(const std::string& more) {
    return run_json("train leaves --size 64 --batch 8 --pretrained none --overwrite -o m.safetensors " + more);
  }
};

TEST_F(LeafPhotos, AreLearntScoredAndDiagnosed) {
  write_set("leaves", 0, 40);
  write_photo("leaves/healthy/copy.png", cv::Mat(leaf(0, false).t()));
  write_text("leaves/healthy/Thumbs.db", "x");
  write_text("leaves/healthy/broken.jpg", "x");
  const json trained = train("--network cannet --steps 40 --augment flips,translation,clahe,hue");
  EXPECT_EQ(trained["duplicate_groups"], json::parse(R"([["leaves/healthy/0.jpg", "leaves/healthy/copy.png"]])"));
  EXPECT_EQ(trained["skipped"].size(), 1);
  EXPECT_EQ(trained["splits"][0]["test"], 8);
  EXPECT_EQ(trained["test"]["overall_accuracy"], 1);

  const json scored = run_json("evaluate leaves --model m.safetensors");
  EXPECT_EQ(scored["confusion_matrix"], trained["test"]["confusion_matrix"]);
  EXPECT_EQ(scored["trained_on_left_out"], 33);

  write_set("later", 100, 10);
  write_photo("later/healthy/mislabelled.jpg", leaf(200, true));
  const json later = run_json("evaluate later --model m.safetensors -o scores");
  EXPECT_EQ(later["confusion_matrix"], json::parse("[[5, 0], [1, 5]]"));
  EXPECT_EQ(later["worst_mistakes"][0]["file"], "later/healthy/mislabelled.jpg");
  EXPECT_THAT(read_text("scores/report.html"), ::testing::AllOf(HasSubstr("11 photos in the colours"),
                                                                HasSubstr("healthy taken for =blight &lt;b&gt;")));

  write_photo("field/located.jpg", leaf(300, true),
              {"EXIF_GPSLatitudeRef=N", "EXIF_GPSLatitude=(37) (30) (0)", "EXIF_GPSLongitudeRef=E",
               "EXIF_GPSLongitude=(116) (45) (0)"});
  write_photo("field/小麦 1/plain.png", leaf(301, false));
  write_text("field/.DS_Store", "x");
  write_text("field/phone.heic", "no photo");
  const Result result = run("predict field --model m.safetensors --explain -o field/out");
  EXPECT_EQ(result.exit_code, 3) << result.errors;
  const auto rows = rows_of("field/out/predictions.csv");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows.at("field/小麦 1/plain.png")["class"], "healthy");
  EXPECT_EQ(rows.at("field/located.jpg")["runner_up"], "healthy");
  EXPECT_THAT(rows.at("field/located.jpg")["class"], Not(::testing::StartsWith("=")));
  EXPECT_THAT(rows.at("field/phone.heic")["error"], HasSubstr("not supported"));
  EXPECT_THAT(read_text("field/out/gallery.html"),
              ::testing::AllOf(HasSubstr("gallery_files/000001-heat.jpg"), Not(HasSubstr(kBlight))));
  {
    const io::Dataset layer = open_with_gdal("field/out/photos.gpkg");
    ASSERT_EQ(layer->GetLayerByName("photos")->GetFeatureCount(), 1);
    const OGRFeatureUniquePtr point(layer->GetLayerByName("photos")->GetNextFeature());
    EXPECT_EQ(point->GetGeometryRef()->exportToWkt(), "POINT (116.75 37.5)");
    EXPECT_STREQ(point->GetFieldAsString("class"), kBlight);
    EXPECT_TRUE(fs::exists(point->GetFieldAsString("picture")));
  }

  // A second run takes none of the first's files for photos, and leaves none of them behind.
  fs::remove("field/located.jpg");
  fs::remove("field/phone.heic");
  run_json("export m.safetensors -o m.onnx");
  EXPECT_EQ(run_json("predict field --model m.onnx --unsure 1 -o field/out --overwrite")["photos"], 1);
  const io::CsvRecord again = rows_of("field/out/predictions.csv").begin()->second;
  EXPECT_NEAR(again.number("probability"), rows.at(again["file"]).number("probability"), 2e-4);
  EXPECT_EQ(again["unsure"], again.number("probability") < 1 ? "1" : "0");
  EXPECT_FALSE(fs::exists("field/out/photos.gpkg") || fs::exists("field/out/gallery_files/000002.jpg"));

  expect_refusal("predict field --model m.safetensors -o field/out", "--overwrite");
  expect_refusal("predict field/out/gallery_files --model m.safetensors -o field/out --overwrite", "holds the input");
  expect_refusal("predict field --model m.onnx --explain -o x", "gradients");
  expect_refusal("predict leaves/healthy/broken.jpg --model m.safetensors -o x", "not supported");
  expect_refusal("map leaves/healthy/0.jpg --model m.safetensors -o x", "cropmap predict");
  expect_refusal("evaluate field --model m.safetensors", "no class for the folder");
}

TEST_F(LeafPhotos, AreSplitAsTheUserSays) {
  write_set("leaves/Train", 0, 20);
  write_set("leaves/val", 20, 4);
  write_set("leaves/test", 24, 6);
  fs::copy("leaves/test/healthy/24.jpg", "leaves/Train/healthy/leak.jpg");
  const std::string quick = "--network rfdaf-net --steps 1 ";
  EXPECT_EQ(train(quick)["splits"][0], json::parse(R"({"train": 20, "validation": 4, "test": 6, "left_out": 1})"));
  EXPECT_EQ(run_json("evaluate leaves --model m.safetensors")["photos"], 6);
  int tested = 0;
  const json folded = train(quick + "--folds 3 --without fusion");
  for (const json& split : folded["splits"]) tested += split["test"].get<int>();
  EXPECT_EQ(tested, 31);

  fs::remove_all("leaves");
  write_set("leaves", 0, 20);
  fs::rename("leaves/healthy", "elsewhere");
  fs::create_directory_symlink("../elsewhere", "leaves/healthy");
  EXPECT_EQ(train(quick + "--split 7:2:1")["splits"][0],
            json::parse(R"({"train": 14, "validation": 4, "test": 2, "left_out": 0})"));
  std::string table = "Name;Plot\n";
  for (int seed = 0; seed < 20; ++seed) table += std::format("{};{}\n", seed, seed / 5);
  write_text("leaves/files.csv", table);
  EXPECT_EQ(train(quick + "--group-by plot")["splits"][0],
            json::parse(R"({"train": 10, "validation": 5, "test": 5, "left_out": 0})"));
  // Whatever a model has learnt from stays out of the tests of those that start from it.
  fs::copy("m.safetensors", "first.safetensors");
  EXPECT_LE(
      run_json("train leaves --from first.safetensors --steps 1 --split 1:1:2 -o second.safetensors")["test"]["pixels"],
      5);
}

TEST_F(LeafPhotos, RefuseWhatCannotBeLearnt) {
  write_set("leaves", 0, 8);
  write_photo("one/healthy/a.jpg", leaf(1, false));
  const std::string start = "train --pretrained none -o m.safetensors --network ";
  expect_refusal(start + "cannet one", "only one class");
  expect_refusal(start + "cannet one/healthy", "no folders with photos");
  expect_refusal(start + "cannet leaves --backbone resnet50", "no choice of backbone");
  expect_refusal(start + "cannet leaves --chip 64", "--size");
  expect_refusal(start + "cannet leaves --split 7:3", "such as 7:1:2");
  expect_refusal(start + "cannet leaves --folds 20", "too few");
  expect_refusal(start + "cannet leaves --group-by plot", "files.csv");
  expect_refusal(start + "rfdaf-net leaves --backbone vgg", "swin-tiny");
  expect_refusal(start + "rfdaf-net leaves --backbone swin-tiny --size 128", "multiple of 224");
  inference::save_model(threshold_model(), "scenes.safetensors");
  expect_refusal("predict leaves --model scenes.safetensors -o x", "not trained on photos");
}

TEST_F(LeafPhotos, TakeNoMoreMemoryWhenThereAreMore) {
  write_set("leaves", 0, 10);
  train("--network plain-backbone --steps 1");
  write_photo("large.jpg", blotches(1, {800, 600}));
  const auto peak = [](int count) {
    const std::string folder = std::to_string(count);
    fs::create_directory(folder);
    for (int number = 0; number < count; ++number)
      fs::create_hard_link("large.jpg", std::format("{}/{}.jpg", folder, number));
    const Result result = run(std::format("predict {0} --model m.safetensors -o out{0}", folder));
    EXPECT_EQ(result.exit_code, 0);
    return result.peak_megabytes;
  };
  EXPECT_LT(peak(1500), peak(50) + 15);
}

/// Two green leaves on white. The left one has a brown lesion that covers a quarter of it.
class DiseaseMasks : public InTemporaryFolder {
 protected:
  struct Scene {
    cv::Rect sick;
    cv::Rect lesion;
    cv::Rect sound;
  };

  static Scene scene(int seed) {
    const cv::Rect sick(8 + (seed % 5 * 4), 8 + (seed % 7 * 4), 96, 96);
    return {sick, {sick.x + (seed % 3 * 20), sick.y + (seed % 4 * 12), 48, 48}, {152, 20 + (seed % 6 * 12), 64, 56}};
  }

  static cv::Mat3b photo(int seed) {
    const cv::Size size(240, 160);
    cv::Mat3b pixels = blotches(seed, size, {230, 230, 230});
    const auto [sick, lesion, sound] = scene(seed);
    for (const cv::Rect& leaf : {sick, sound}) blotches(seed + 50, size, {60, 150, 60})(leaf).copyTo(pixels(leaf));
    blotches(seed + 100, size, {170, 80, 30})(lesion).copyTo(pixels(lesion));
    return pixels;
  }

  static cv::Mat3b mask(int seed, const cv::Scalar& healthy, const cv::Scalar& diseased) {
    cv::Mat3b pixels(160, 240, {0, 0, 0});
    const auto [sick, lesion, sound] = scene(seed);
    pixels(sick).setTo(healthy);
    pixels(sound).setTo(healthy);
    pixels(lesion).setTo(diseased);
    return pixels;
  }
};

TEST_F(DiseaseMasks, GiveTheDiseasedShareOfEachLeaf) {
  for (int seed = 0; seed < 10; ++seed) {
    write_photo(std::format("set/images/{}.jpg", seed), photo(seed));
    write_photo(std::format("set/masks/{}.png", seed), mask(seed, {0, 128, 0}, {128, 0, 0}));
  }
  write_text("set/classes.csv",
             "value,name,color,labels\n0,background,#000,0\n1,healthy leaf,#0a0,#008000\n7,rust,#f00,#800000\n");
  const json trained = run_json("train set --network lite --steps 300 --size 120 -o m.safetensors");
  EXPECT_EQ(trained["splits"][0]["test"], 2);
  const json scored = run_json("evaluate set --model m.safetensors");
  EXPECT_EQ(scored["pixels"], 2 * 120 * 80);
  EXPECT_GT(scored["mean_iou"], 0.9);

  write_photo("new/a.png", photo(20));
  write_photo("new/paper.png", blotches(21, {240, 160}, {230, 230, 230}));
  run_json("predict new --model m.safetensors -o out");
  const auto rows = rows_of("out/predictions.csv");
  EXPECT_EQ(rows.at("new/a.png")["class"], "rust");
  EXPECT_NEAR(rows.at("new/a.png").number("diseased_share"), 48.0 * 48 / ((96 * 96) + (64 * 56)), 0.015);
  EXPECT_EQ(rows.at("new/paper.png")["diseased_share"], "");
  EXPECT_EQ(std::ranges::max(read_band("out/" + rows.at("new/a.png")["mask"])), 7);
  const std::vector<io::CsvRecord> leaves = io::read_csv("out/leaves.csv", {"leaf"});
  ASSERT_EQ(leaves.size(), 2);
  EXPECT_NEAR(leaves[0].number("diseased_share"), 0.25, 0.02);
  EXPECT_NEAR(leaves[1].number("diseased_share"), 0, 0.01);
  EXPECT_NEAR(leaves[1].number("x"), 152, 4);
  expect_refusal("map new/a.png --model m.safetensors -o map", "shrunk photos");
}

TEST_F(DiseaseMasks, AreLearntFromPolygonsDrawnOnUprightPhotos) {
  for (int seed = 0; seed < 10; ++seed) {
    cv::Mat stored;
    cv::rotate(photo(seed), stored, cv::ROTATE_180);
    write_photo(std::format("set/{}.jpg", seed), stored, {"EXIF_Orientation=3"});
    const cv::Rect lesion = scene(seed).lesion;
    const json shape{{"label", "rust"},
                     {"shape_type", "rectangle"},
                     {"points", {{lesion.x, lesion.y}, {lesion.br().x, lesion.br().y}}}};
    write_text(std::format("set/{}.json", seed),
               json{{"shapes", {shape}}, {"imageWidth", 240}, {"imageHeight", 160}}.dump());
  }
  EXPECT_GT(run_json("train set --network lite --steps 200 -o m.safetensors")["test"]["mean_iou"], 0.9);
  write_photo("a.png", photo(20));
  run_json("predict a.png --model m.safetensors -o out");
  const io::CsvRecord row = rows_of("out/predictions.csv").at("a.png");
  EXPECT_EQ(row["share_of"], "photo");
  EXPECT_NEAR(row.number("diseased_share"), 48.0 * 48 / (240 * 160), 0.005);
}

TEST_F(DiseaseMasks, InGreyAreNamedByAClassesFile) {
  for (int seed = 0; seed < 4; ++seed) {
    write_photo(std::format("set/{}.jpg", seed), photo(seed));
    write_photo(std::format("set/{}_mask.png", seed), mask(seed, {1, 1, 1}, {2, 2, 2}));
  }
  write_text("set/classes.txt", "background\r\nhealthy\r\nrust\r\n");
  const json rust =
      run_json("train set --network maf-recnet --pretrained none --steps 1 -o m.safetensors")["test"]["classes"][2];
  EXPECT_EQ(rust["class_name"], "rust");
  EXPECT_EQ(rust["labelled_pixels"], 48 * 48);
  write_text("set/4.jpg", "no photo");
  fs::copy("set/0_mask.png", "set/4_mask.png");
  EXPECT_EQ(run_json("evaluate set --model m.safetensors")["skipped"][0]["file"], "set/4.jpg");
  write_text("set/classes.txt", "Our classes\nbackground\nhealthy\nrust\n");
  expect_refusal("train set --network lite -o other.safetensors", "has 4 lines");
  fs::remove("set/classes.txt");
  cv::Mat3b smoothed;
  cv::GaussianBlur(mask(0, {128, 128, 128}, {255, 255, 255}), smoothed, {}, 2);
  write_photo("set/0_mask.png", smoothed);
  expect_refusal("train set --network lite -o other.safetensors", "smoothed edges");
  write_photo("set/0_mask.png", photo(0));
  expect_refusal("train set --network lite -o other.safetensors", "colours, and a mask has one for each class");
}

}  // namespace
}  // namespace cropmap::testing
