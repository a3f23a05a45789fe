#include "pipeline/batch/forecast.h"

#include <oneapi/tbb/task_arena.h>

#include <random>

#include "io/coverage.h"
#include "io/staging.h"
#include "pipeline/batch/scene_runner.h"
#include "pipeline/mapper.h"
#include "postprocess/objects/tile_predictor.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

/// About twice what simulated scenes take, since real ground is less even.
constexpr double kUsualBytesPerPixel = 1;
/// The cells and their fields hold again what the scenes do, and the previous edition stays for a day.
constexpr double kFolderOverScenes = 2.5;

double network_seconds(double pixels, const BatchOptions& options) {
  // A login node need not have the GPUs of the others.
  const std::vector<std::string> devices = options.slurm ? std::vector<std::string>{"cpu"} : devices_for(options);
  const inference::Model model = open_model(options.model);
  const inference::Device device = inference::choose_device(devices.front());
  const Window tile{0, 0, model.contract.tile_size, model.contract.tile_size};
  const auto predictor = postprocess::make_tile_predictor(
      model, device, choose_precision(model.precision, std::nullopt, device.cuda_index.has_value()), tile);
  const double tiles = pixels / std::pow(std::max(tile.width - tiling::TileLayout::kDefaultOverlap, tile.width / 2), 2);
  const auto workers = device.cuda_index ? static_cast<int>(devices.size()) : tbb::this_task_arena::max_concurrency();
  // A model of objects takes longest on ground without any.
  Block noise(tile, static_cast<int>(model.contract.bands.size()));
  std::ranges::fill(noise.valid, 1);
  std::minstd_rand random(noise.values.size());
  for (float& value : noise.values) value = std::uniform_real_distribution(-1.0F, 1.0F)(random);
  return tiles * time_tile(*predictor, noise) / workers;
}

Report gaps_of(const std::vector<BatchScene>& scenes, const RegionOptions& region) {
  constexpr std::size_t kMostListed = 20;
  std::vector<io::Footprint> footprints;
  for (const BatchScene& scene : scenes) {
    if (scene.status != Status::skipped && (scene.status != Status::failed || scene.record))
      footprints.push_back(scene.record && scene.status != Status::pending ? scene.record->corners : scene.corners);
  }
  const std::string& within = region.clip.empty() ? region.zones.path : region.clip;
  Report gaps{{"within", within.empty() ? Report() : Report(within)},
              {"count", 0},
              {"hectares", 0.0},
              {"largest", Report::array()}};
  for (const auto& [hectares, inside] :
       io::gaps_between(footprints, within, region.clip.empty() ? region.zones.layer : "")) {
    gaps["count"] = gaps["count"].get<int>() + 1;
    gaps["hectares"] = gaps["hectares"].get<double>() + hectares;
    if (gaps["largest"].size() < kMostListed)
      gaps["largest"].push_back({{"hectares", hectares}, {"longitude", inside.x}, {"latitude", inside.y}});
  }
  return gaps;
}

}  // namespace

Report forecast(const Inventory& inventory, const BatchOptions& options, const BatchFolder& folder) {
  const std::vector<BatchScene>& scenes = inventory.found().scenes;
  const std::optional<Point>& pixel = inventory.contract().pixel_size;
  double pixels = 0;
  double hectares = 0;
  double known_hectares = 0;
  double known_bytes = 0;
  double known_seconds = 0;
  for (const BatchScene& scene : scenes) {
    const bool needs_network = !scene.record || scene.record->keys.answer() != scene.keys.answer() || options.overwrite;
    const double own = scene.status == Status::pending && needs_network ? io::hectares_of(scene.corners) : 0;
    hectares += own;
    pixels += own * kSquareMetresPerHectare / (pixel ? pixel->x * pixel->y : scene.resolution * scene.resolution);
    if (!scene.record) continue;
    if (scene.record->keys.model != inventory.model_key() || scene.record->machine_seconds == 0) continue;
    known_hectares += io::hectares_of(scene.record->corners);
    known_seconds += scene.record->machine_seconds;
    for (const auto& [name, bytes] : scene.record->sizes) known_bytes += static_cast<double>(bytes);
  }

  const bool by_experience = known_hectares > 0;
  double seconds = 0;
  if (hectares > 0) {
    seconds = by_experience ? known_seconds * hectares / known_hectares : network_seconds(pixels, options);
  }
  const fs::path existing = io::nearest_existing(folder.root());
  return {{"hectares", hectares},
          {"megapixels", pixels / 1e6},
          {"seconds", seconds},
          {"seconds_from", by_experience ? "the scenes mapped so far" : "the network alone"},
          {"disk_bytes", std::llround(kFolderOverScenes * (by_experience ? known_bytes * hectares / known_hectares
                                                                         : kUsualBytesPerPixel * pixels))},
          {"free_bytes", fs::space(existing).available},
          {"gaps", gaps_of(scenes, options.region)}};
}

}  // namespace cropmap::pipeline
