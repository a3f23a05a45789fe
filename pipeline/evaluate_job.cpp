#include "pipeline/evaluate_job.h"

#include "core/error.h"
#include "io/ground.h"
#include "io/legend_file.h"
#include "io/raster_source.h"
#include "pipeline/analysis/point_checks.h"
#include "pipeline/scores.h"
#include "tiling/stream.h"
#include "training/class_labels.h"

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

class Scorer {
 public:
  /// `outputs` are the classes of a network's probabilities.
  Scorer(const Legend& legend, const Legend& outputs)
      : legend_(legend), matrix_(static_cast<int>(legend.size())), ranking_(matrix_.classes()) {
    for (int index = 0; const MapClass& entry : legend) index_of_.at(entry.value) = index++;
    for (const MapClass& entry : outputs) outputs_.push_back(index_of_.at(entry.value));
  }

  void add_point(const ClassBlock& map, Corner pixel, int value) { add(map, pixel, index_of_.at(value)); }

  /// `labels` has the window of `map`.
  void add_labels(const ClassBlock& map, const Block& labels) {
    for (int y = map.window.y; y < map.window.bottom(); ++y) {
      for (int x = map.window.x; x < map.window.right(); ++x) {
        const std::size_t i = map.window.offset(x, y);
        if (labels.valid[i] != 0) add(map, {x, y}, static_cast<int>(labels.values[i]));
      }
    }
  }

  Report report(const std::string& labels, const SourceInfo& scene) const {
    if (matrix_.total() == 0)
      throw InputError("The labels in {} miss the image: none covers a valid pixel of {}.", labels, scene.name);
    Report scores = report_scores(matrix_, legend_, &ranking_);
    scores["simulated"] = scene.simulated;
    return scores;
  }

 private:
  void add(const ClassBlock& map, Corner pixel, int truth) {
    const std::size_t i = map.window.offset(pixel.x, pixel.y);
    if (map.classes[i] == kNoClass || (!map.confidence.empty() && map.confidence[i] == kNoClass)) return;
    const int mapped = index_of_.at(map.classes[i]);
    matrix_.add(truth, mapped);
    const Block& probabilities = map.probabilities;
    if (probabilities.bands == 0 && !map.confidence.empty())
      ranking_.add_winner(truth, mapped, map.confidence[i] / 100.0);
    for (int band = 0; band < probabilities.bands; ++band) {
      ranking_.add(outputs_[band], probabilities.plane(band)[probabilities.window.offset(pixel.x, pixel.y)],
                   outputs_[band] == truth);
    }
  }

  const Legend& legend_;
  std::array<int, kNoClass> index_of_{};
  std::vector<int> outputs_;
  postprocess::ConfusionMatrix matrix_;
  postprocess::AveragePrecision ranking_;
};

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

ClassBlock as_classes(io::ClassRows strip, const Legend& legend, const std::string& path) {
  ClassBlock map{strip.window, {}, std::move(strip.confidence)};
  for (const RunRow& runs : strip.rows) {
    for (const Run& run : runs) {
      const bool blank = run.value == kUnobserved || run.value == int{kNoClass};
      if (!blank && std::ranges::count(legend, run.value, &MapClass::value) == 0)
        throw InputError("{} holds the value {}, which is no class of its legend.", path, run.value);
    }
    append_pixels(runs, map.classes);
  }
  return map;
}

Report evaluate_points(const io::ClassRaster& map, const PointOptions& options, Progress& progress) {
  const PixelAreas areas = io::ground_areas(map.grid());
  Census census(map, areas, progress);
  Report scores = report_point_scores(check_points(options, map, census, progress), map);
  scores["simulated"] = map.info().simulated;
  return scores;
}

}  // namespace

Report evaluate_map(const std::string& path, const std::string& confidence, const ReferenceOptions& options,
                    bool stratified, Progress& progress) {
  if (const int bands = io::band_count_of(path); bands != 1)
    throw InputError("{} has {} bands, so it is not a class map. To score a scene, add --model.", path, bands);
  const io::ClassRaster map({.path = path, .confidence = confidence});
  if (io::holds_points(options.path, options.labels)) {
    legend_for(map.legend(), options.classes);  // only to refuse a legend that contradicts the map's
    return evaluate_points(io::ClassRaster({path, options.classes, confidence}),
                           {options.path, options.labels, stratified}, progress);
  }
  if (stratified) throw InputError("--stratified is for points, and {} holds none.", options.path);
  Legend own = map.legend();
  if (own.empty()) own = legend_by_value(io::open_labels(path, map.info(), {}, {}, progress), options, progress);
  const Reference reference = open_reference(options, map.info(), legend_for(own, options.classes), progress);

  Scorer scorer(reference.legend, {});
  const std::vector<Window> windows = split(reference.bounds, 512);
  double scored = 0;
  tiling::stream(
      windows.size(),
      [&](std::size_t index) {
        return std::pair(as_classes(map.read(windows[index]), reference.legend, path),
                         reference.classes->read(windows[index]));
      },
      [&](const std::pair<ClassBlock, Block>& part) {
        scorer.add_labels(part.first, part.second);
        progress.advance("Scoring", ++scored / static_cast<double>(windows.size()));
      });
  return scorer.report(options.path, map.info());
}

Report evaluate_model(const SceneOptions& scene, const ModelOptions& model, const ReferenceOptions& options,
                      Progress& progress) {
  const Mapper mapper(scene, model, progress);
  const SourceInfo& info = mapper.map_info();
  const Legend legend = legend_for(mapper.legend(), options.classes);
  if (!io::holds_points(options.path, options.labels)) {
    const Reference reference = open_reference(options, info, legend, progress);
    Scorer scorer(reference.legend, mapper.legend());
    mapper.run([&](const ClassBlock& block) { scorer.add_labels(block, reference.classes->read(block.window)); },
               progress, {.probabilities = true});
    Report scores = scorer.report(options.path, info);
    scores["computed_in"] = to_string(mapper.precision());
    return scores;
  }
  const ReferencePoints points = read_reference_points({options.path, options.labels}, info, legend, true, progress);
  Scorer scorer(legend, mapper.legend());
  const auto score_points = [&](const ClassBlock& block) {
    for (const auto& [found, pixel, reference] : points.list) {
      if (!block.window.intersection({pixel.x, pixel.y, 1, 1}).empty()) scorer.add_point(block, pixel, reference);
    }
  };
  mapper.run(score_points, progress, {.probabilities = true});
  Report scores = scorer.report(options.path, info);
  scores.update({{"points", scores["pixels"]}, {"design", nullptr}, {"computed_in", to_string(mapper.precision())}});
  return scores;
}

}  // namespace cropmap::pipeline
