#include "tests/support/region.h"

#include "io/digest.h"

namespace cropmap::testing {

namespace fs = std::filesystem;

Grid land_grid() {
  Grid grid = utm_grid(1, 1);
  grid.transform.terms[0] = (12 * 40960) - 1000;
  grid.transform.terms[3] = (135 * 40960) + 800;
  return grid;
}

bool patchwork(int x, int y) {
  const int row = (y + 7000) / 7;
  return noise(1, (x + 9000 + static_cast<int>(9 * noise(2, 0, row))) / 9, row) > 0.5;
}

void backdate(const std::string& path) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(1));
}

void write_scene(const std::string& path, const SceneFile& scene) {
  Grid grid = land_grid().part(scene.window);
  grid.transform = grid.transform.after({{scene.error.x, 1, 0, scene.error.y, 0, 1}});
  fs::create_directories(fs::absolute(path).parent_path());
  io::Dataset file = write_raster(path, {grid, 4, GDT_UInt16, 0, four_bands()}, [&](int band, int column, int row) {
    const int x = scene.window.x + column;
    const int y = scene.window.y + row;
    if (scene.is_cloud && scene.is_cloud(x, y)) return 0.0;
    if (band != 3) return 2500.0 + (100 * band);
    return 3000 + (scene.is_crop(x, y) ? scene.contrast : -scene.contrast);
  });
  if (!scene.date.empty()) file->SetMetadataItem("ACQUISITIONDATETIME", scene.date.c_str(), "IMAGERY");
  file.reset();
  backdate(path);
}

std::vector<double> read_land(const std::string& path, const Window& window) {
  const io::Dataset file = open_with_gdal(path);
  GDALGeoTransform transform;
  file->GetGeoTransform(transform);
  const Point corner = land_grid().transform.inverse()({transform[0], transform[3]});
  EXPECT_LT(length(corner - Point{std::round(corner.x), std::round(corner.y)}), 1e-6);
  const Window own{static_cast<int>(std::lround(corner.x)), static_cast<int>(std::lround(corner.y)),
                   file->GetRasterXSize(), file->GetRasterYSize()};
  const Window part = own.intersection(window);
  std::vector<double> pixels(window.area(), -1);
  copy_overlap(read_band(*file->GetRasterBand(1), part.moved(-own.x, -own.y)).data(), part, pixels.data(), window);
  return pixels;
}

std::vector<double> true_classes(const Window& window, const std::vector<Window>& scenes, const Land& is_crop) {
  std::vector<double> pixels(window.area(), 255);
  for (const Window& scene : scenes) {
    const Window part = scene.intersection(window);
    for (int y = part.y; y < part.bottom(); ++y) {
      for (int x = part.x; x < part.right(); ++x) pixels[window.offset(x, y)] = is_crop(x, y) ? 7 : 0;
    }
  }
  return pixels;
}

std::string contents_of_region(const std::string& folder) {
  std::string text = read_text(folder + "/areas.csv");
  for (const char* name : {"classes.tif", "classes.vrt", "confidence.vrt", "source.vrt"}) {
    const std::vector<double> pixels = read_band(folder + "/" + name);
    text += io::sha256_of_text({reinterpret_cast<const char*>(pixels.data()), pixels.size() * sizeof(double)}) + "\n";
  }
  std::vector<std::string> fields;
  for (const ReadFeature& field : read_features(folder + "/fields.gpkg"))
    fields.push_back(field.fields.at("field_id") + field.fields.at("area_ha") + field.shape->exportToWkt());
  std::ranges::sort(fields);
  std::string all;
  for (const std::string& field : fields) all += field;
  return text + io::sha256_of_text(all);
}

std::string imagery_in(const std::string& page) {
  const std::string text = read_text(page);
  const std::size_t start = text.find("data:image/jpeg");
  return io::sha256_of_text(text.substr(start, text.find('"', start) - start));
}

void InBatchFolder::SetUp() {
  InTemporaryFolder::SetUp();
  inference::save_model(threshold_model(), "m.safetensors");
}

std::string InBatchFolder::batch_words(const std::string& more, const std::string& out) {
  return std::format("batch in --model m.safetensors -o {} {}", out, more);
}

nlohmann::json InBatchFolder::batch(const std::string& more, int exit_code) {
  const Result result = run(batch_words(more + " --json"));
  EXPECT_EQ(result.exit_code, exit_code) << more << "\n" << result.errors;
  return nlohmann::json::parse(result.out);
}

nlohmann::json InBatchFolder::scene_in(const nlohmann::json& report, const std::string& start) {
  nlohmann::json found;
  for (const nlohmann::json& scene : report["scenes"]) {
    if (scene["scene"].get<std::string>().starts_with(start)) found.push_back(scene);
  }
  EXPECT_EQ(found.size(), 1) << start << " in " << report["scenes"];
  return found[0];
}

}  // namespace cropmap::testing
