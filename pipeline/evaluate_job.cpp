#include "pipeline/evaluate_job.h"

#include "core/error.h"
#include "io/legend_file.h"
#include "io/map_rasters.h"
#include "tiling/stream.h"
#include "training/class_labels.h"
#include "training/scoring.h"

namespace cropmap::pipeline {
namespace {

/// The legend file's classes and any others that the map has, or just the map's.
Legend legend_for(const Legend& of_map, const std::string& path) {
  if (path.empty()) return of_map;
  Legend legend = io::read_legend(path);
  for (const MapClass& entry : of_map) {
    const auto namesake = std::ranges::find(legend, entry.name, &MapClass::name);
    if (namesake != legend.end() && namesake->value != entry.value) {
      throw InputError("{} gives '{}' the value {}, and the map gives it {}. Use the map's values.", path, entry.name,
                       namesake->value, entry.value);
    }
    // A bar cannot occur in a legend's label, so this class takes none.
    if (std::ranges::count(legend, entry.value, &MapClass::value) == 0)
      legend.push_back({entry.value, entry.name, entry.colour, {"|"}});
  }
  return legend;
}

Report report(const postprocess::ConfusionMatrix& matrix, const Reference& reference, const SourceInfo& scene) {
  if (matrix.total() == 0) {
    throw InputError("The labels in {} miss the image: none covers a valid pixel of {}.",
                     reference.classes->info().name, scene.name);
  }
  Report scores = report_scores(matrix, reference.legend);
  scores["simulated"] = scene.simulated;
  return scores;
}

/// A class for each value of a map from elsewhere, and for each label, which is then taken to be a class value.
Legend legend_by_value(const io::Labels& values, const ReferenceOptions& options, Progress& progress) {
  Legend legend = training::legend_of(values);
  if (!options.classes.empty()) return legend;
  const SourceInfo& map = values.codes->info();
  for (const MapClass& entry :
       training::legend_of(io::open_labels(options.path, map, options.labels, legend, progress))) {
    if (class_listing(legend, entry.labels[0])) continue;
    if (label_key(entry.labels[0]) != std::to_string(entry.value)) {
      throw InputError("{} has no legend, so nothing says which of its values the label '{}' is. Give --classes.",
                       map.name, entry.labels[0]);
    }
    legend.push_back(entry);
  }
  return legend;
}

ClassBlock as_classes(const Block& block, const Legend& legend, const std::string& path) {
  std::vector<bool> known(kNoClass + 1);
  for (const MapClass& entry : legend) known[entry.value] = true;
  known[kNoClass] = true;
  ClassBlock map{block.window, std::vector(block.valid.size(), kNoClass), {}};
  for (std::size_t i = 0; i < block.valid.size(); ++i) {
    if (block.valid[i] == 0) continue;
    const float value = block.values[i];
    if (value < 0 || value > kNoClass || !known[static_cast<std::size_t>(value)]) {
      throw InputError("{} holds the value {}, which is no class of its legend.", path, value);
    }
    map.classes[i] = static_cast<std::uint8_t>(value);
  }
  return map;
}

}  // namespace

Report evaluate_map(const std::string& path, const ReferenceOptions& options, Progress& progress) {
  const SourcePtr map = io::open_raster(path, {}, progress);
  if (map->band_count() != 1)
    throw InputError("{} has {} bands, so it is not a class map. To score a scene, add --model.", path,
                     map->band_count());
  Legend own = io::read_map_legend(path);
  if (own.empty()) own = legend_by_value(io::open_labels(path, map->info(), {}, {}, progress), options, progress);
  const Reference reference = open_reference(options, map->info(), legend_for(own, options.classes), progress);

  postprocess::ConfusionMatrix matrix(static_cast<int>(reference.legend.size()));
  const std::vector<Window> windows = split(reference.bounds, 512);
  double scored = 0;
  tiling::stream(
      windows.size(),
      [&](std::size_t index) {
        return std::pair(as_classes(map->read(windows[index]), reference.legend, path),
                         reference.classes->read(windows[index]));
      },
      [&](const std::pair<ClassBlock, Block>& part) {
        training::tally(part.first, part.second, reference.legend, matrix);
        progress.advance("Scoring", ++scored / static_cast<double>(windows.size()));
      });
  return report(matrix, reference, map->info());
}

Report evaluate_model(const SceneOptions& scene, const ModelOptions& model, const ReferenceOptions& options,
                      Progress& progress) {
  const Mapper mapper(scene, model, progress);
  const SourceInfo& info = mapper.map_info();
  const Reference reference = open_reference(options, info, legend_for(mapper.legend(), options.classes), progress);
  postprocess::ConfusionMatrix matrix(static_cast<int>(reference.legend.size()));
  mapper.run(
      [&](const ClassBlock& block) {
        training::tally(block, reference.classes->read(block.window), reference.legend, matrix);
      },
      progress);
  return report(matrix, reference, info);
}

}  // namespace cropmap::pipeline
