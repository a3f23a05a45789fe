#include "pipeline/info_job.h"

#include <oneapi/tbb/task_arena.h>

#include "io/crs.h"
#include "io/ground.h"
#include "pipeline/report/facts.h"
#include "preprocess/bands.h"

namespace cropmap::pipeline {
namespace {

Report describe_plan(const Mapper& mapper, const inference::Device& device) {
  const tiling::TileLayout& layout = mapper.layout();
  const Window tile = layout[0].input;
  const double tile_seconds = mapper.tile_seconds();
  const std::size_t workers = device.cuda_index ? 1 : tbb::this_task_arena::max_concurrency();
  std::size_t tiles = 0;
  const std::optional<Region>& clip = mapper.scene().clip;
  for (std::size_t i = 0; i < layout.count(); ++i)
    tiles += clip && layout[i].used.intersection(clip->bounds).empty() ? 0 : 1;
  const std::size_t rounds = (tiles + workers - 1) / workers;

  const SourceInfo& input = mapper.map_info();
  return {{"bands", describe(input.bands)},
          {"steps", input.steps},
          {"width", input.grid.width},
          {"height", input.grid.height},
          {"tile", {tile.width, tile.height}},
          {"overlap", layout.overlap()},
          {"tiles", tiles},
          {"device", device.name()},
          {"precision", to_string(mapper.precision())},
          {"tile_seconds", tile_seconds},
          {"network_seconds", tile_seconds * static_cast<double>(rounds)}};
}

}  // namespace

Report describe_model(const ModelFile& file) {
  const inference::Model model = open_model(file);
  Report report{{"type", "model"}, {"path", file.path}, {"parameters", model.parameter_count()}};
  report.update(public_contract(model.contract));
  report["precision"] = inference::costs_to_json(model.precision);
  return report;
}

Report describe_scene(const SceneOptions& options, const std::optional<ModelOptions>& model, Progress& progress) {
  std::optional<Mapper> mapper;
  if (model) mapper.emplace(options, *model, progress);
  const Scene scene = mapper ? mapper->scene() : open_scene(options, progress);
  const SourcePtr source = scene.clipped().image;
  const SourceInfo& info = source->info();
  const Grid& grid = scene.clip ? info.grid : scene.own_grid;
  Report bands = Report::array();
  for (const BandStatistics& values : preprocess::sample_statistics(*source, 1U << 17U)) {
    const Band& band = info.bands[bands.size()];
    bands.push_back({{"name", band.name},
                     {"wavelength_nm", or_null(band.wavelength_nm)},
                     {"mean", values.mean},
                     {"low", values.low},
                     {"high", values.high}});
  }
  const PixelAreas areas = io::ground_areas(grid);
  double square_metres = 0;
  for (int row = 0; row < grid.height; ++row) square_metres += areas.of_run(row, 0, grid.width);

  Report report{{"type", "scene"},
                {"path", info.name},
                {"width", grid.width},
                {"height", grid.height},
                {"crs", io::crs_name(grid.crs)},
                {"resolution_m", or_null(grid.resolution())},
                {"extent_ha", areas.known() ? Report(square_metres / kSquareMetresPerHectare) : Report()},
                {"bands", bands},
                {"values", to_string(info.kind)},
                {"scale", info.scale},
                {"preparation", info.steps},
                {"details", scene.preparation},
                {"day_of_year", or_null(info.day_of_year)},
                {"simulated", info.simulated}};
  if (mapper && model) report["mapping"] = describe_plan(*mapper, model->device);
  return report;
}

}  // namespace cropmap::pipeline
