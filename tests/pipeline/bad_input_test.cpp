#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

class BadInput : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    inference::save_model(threshold_model(), "m.safetensors");
    write_scene("scene.tif", grid);
  }

  static io::Dataset write_scene(const std::string& path, const Grid& grid) {
    return write_raster(path, {grid, 4, GDT_UInt16, 0, four_bands(), {"COMPRESS=DEFLATE", "TILED=YES"}},
                        [](int band, int x, int y) { return 2000 + (2000 * noise(band, x, y)); });
  }

  static void expect_map_refusal(const std::string& scene_and_options, const std::string& cause) {
    expect_refusal("map --model m.safetensors -o new/out " + scene_and_options, cause);
  }

  Grid grid = utm_grid(300, 300);
};

TEST_F(BadInput, MissingTruncatedAndNonRasterScenes) {
  expect_map_refusal("nothing.tif", "nothing.tif does not exist");
  write_text("notes.tif", "some notes");
  expect_map_refusal("notes.tif", "notes.tif is not a raster");
  const std::string whole = read_text("scene.tif");
  for (const std::size_t size : {std::size_t{100}, std::size_t{400}, whole.size() / 2, whole.size() - 10}) {
    write_text("cut.tif", whole.substr(0, size));
    expect_map_refusal("cut.tif", "truncated");
    expect_refusal("prepare cut.tif -o image.tif", "truncated");
  }
}

TEST_F(BadInput, DamageFoundHalfwayLeavesTheEarlierMapAsItWas) {
  run_json("map scene.tif --model m.safetensors -o out");
  const std::string earlier = read_text("out/classes.tif");
  std::string bytes = read_text("scene.tif");
  const int tile =
      std::stoi(open_with_gdal("scene.tif")->GetRasterBand(1)->GetMetadataItem("BLOCK_OFFSET_1_0", "TIFF"));
  write_text("scene.tif", bytes.replace(tile, 100, 100, '\0'));
  expect_refusal("map scene.tif --model m.safetensors -o out --overwrite", "damaged");
  EXPECT_TRUE(read_text("out/classes.tif") == earlier);
}

TEST_F(BadInput, ADamagedModel) {
  std::filesystem::resize_file("m.safetensors", 50000);
  expect_map_refusal("scene.tif", "m.safetensors is truncated");
  expect_refusal("map scene.tif --model scene.tif -o out", "not a .safetensors file");
}

TEST_F(BadInput, BandsThatDoNotFitTheModel) {
  write_raster("drone.tif", {grid, 7, GDT_UInt16}, [](int band, int, int) { return band == 6 ? 65535 : 3000; });
  expect_map_refusal("drone.tif --allow-mismatch", "--bands");
  expect_map_refusal("scene.tif --bands blue,green,red,rededge", "nir (830 nm) is missing");
  run_json("map drone.tif --model m.safetensors -o out --bands blue,green,red,rededge,rededge2,nir");
}

TEST_F(BadInput, ScenesFarFromTheTrainingData) {
  expect_map_refusal("scene.tif --scale 5", "value range");
  write_scene("coarse.tif", utm_grid(50, 50, 40));
  expect_map_refusal("coarse.tif", "Its resolution is 40 m");

  inference::Model model = threshold_model();
  model.contract.day_of_year = 350;
  inference::save_model(model, "m.safetensors");
  expect_map_refusal("scene.tif --date 2024-07-01", "season");
  run_json("map scene.tif --model m.safetensors -o january --date 2024-01-20");

  model.contract.simulated = true;
  inference::save_model(model, "m.safetensors");
  expect_map_refusal("scene.tif", "trained on simulated scenes");
  EXPECT_THAT(run_json("map scene.tif --model m.safetensors -o out --allow-mismatch")["warnings"].dump(),
              HasSubstr("simulated"));
}

TEST_F(BadInput, ASceneWithNoValidPixel) {
  write_raster("blank.tif", {grid, 4, GDT_UInt16, 0, four_bands()}, [](int, int, int) { return 0; });
  expect_map_refusal("blank.tif", "no valid pixel");
}

TEST_F(BadInput, WrongUsage) {
  expect_refusal("", "Usage");
  expect_refusal("mop", "no command 'mop'");
  expect_refusal("map scene.tif -o out", "--model is required");
  expect_map_refusal("scene.tif --tiel 64", "--tiel");
  expect_map_refusal("scene.tif --tile 100", "multiple of 8");
  expect_map_refusal("scene.tif --overlap 40", "from 0 to 32");
  expect_map_refusal("scene.tif --only polygons", "not 'polygons'");
  expect_map_refusal("scene.tif --co SQUEEZE=YES", "SQUEEZE");
  expect_map_refusal("scene.tif --device cuda:99", "not available");
  expect_map_refusal("scene.tif --pan scene.tif", "--pan takes one");
}

TEST_F(BadInput, NothingIsOverwrittenUnaskedAndNoInputEver) {
  write_text("image.tif", "mine");
  expect_refusal("prepare scene.tif -o image.tif", "--overwrite");
  EXPECT_EQ(read_text("image.tif"), "mine");
  std::filesystem::create_symlink("scene.tif", "alias.tif");
  expect_refusal("prepare alias.tif -o scene.tif --overwrite", "also an input");
}

TEST_F(BadInput, AWriteThatFailsAtAnyPointLeavesNothing) {
  write_raster("noisy.tif", {utm_grid(700, 600), 4, GDT_UInt16, {}, four_bands()},
               [](int band, int x, int y) { return 2000 + (2000 * noise(band, x, y)); });
  for (const auto& [command, file] :
       {std::pair("prepare noisy.tif -o out/image.tif", "out/image.tif"),
        std::pair("prepare noisy.tif -o out/image.tif --co COMPRESS=NONE", "out/image.tif"),
        std::pair("map noisy.tif --model m.safetensors --only confidence -o out", "out/confidence.tif")}) {
    run_json(command);
    const std::uintmax_t size = std::filesystem::file_size(file);
    std::filesystem::remove_all("out");
    const std::vector<std::string> before = files_here();
    for (const std::uintmax_t allowed : {size / 10, size / 2, size - 100}) {
      rlimit usual{};
      getrlimit(RLIMIT_FSIZE, &usual);
      const rlimit tight{allowed, usual.rlim_max};
      setrlimit(RLIMIT_FSIZE, &tight);
      const Process process(command);
      setrlimit(RLIMIT_FSIZE, &usual);
      const Result result = process.wait();
      EXPECT_EQ(result.exit_code, 1) << command << " with " << allowed << " bytes";
      EXPECT_THAT(result.errors, ::testing::HasSubstr("Error: Could not write"));
      EXPECT_EQ(files_here(), before);
    }
  }
}

TEST_F(BadInput, AStoppedRunLeavesNothingAndAKilledOneIsSweptByTheNext) {
  const std::vector<std::string> before = files_here();
  const auto interrupt = [&](int signal) {
    const Process process("simulate -o big --size 40000");
    while (files_here().size() < before.size() + 2) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    process.signal(signal);
    return process.wait();
  };
  EXPECT_EQ(interrupt(SIGTERM).exit_code, 1);
  EXPECT_EQ(files_here(), before);
  interrupt(SIGKILL);
  run_json("prepare scene.tif -o image.tif");
  std::filesystem::remove("image.tif");
  EXPECT_EQ(files_here(), before);
}

}  // namespace
}  // namespace cropmap::testing
