#include "pipeline/evaluate_job.h"

#include <fstream>

#include "core/error.h"
#include "inference/safetensors.h"
#include "io/digest.h"
#include "io/ground.h"
#include "io/legend_file.h"
#include "io/raster_source.h"
#include "pipeline/analysis/point_checks.h"
#include "pipeline/learning/brief_progress.h"
#include "pipeline/learning/data_set.h"
#include "pipeline/learning/photo_material.h"
#include "pipeline/map_files.h"
#include "pipeline/photos/photo_evaluation.h"
#include "pipeline/scorer.h"
#include "tiling/stream.h"
#include "training/class_labels.h"
#include "training/corruptions.h"
#include "training/trained_ground.h"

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

/// From the model that the item.json beside a map names, if that is still the same file.
std::vector<inference::TrainedGround> trained_ground_of(const io::ClassRaster& map, const std::string& path) {
  if (!map.cleaned()) return {};
  std::ifstream file(std::filesystem::path(path).replace_filename(kItem));
  const Report item = Report::parse(file, nullptr, false);
  const Report::json_pointer place("/properties/cropmap:model");
  if (!item.contains(place / "path") || !item.contains(place / "sha256") || !item[place / "path"].is_string())
    return {};
  const std::filesystem::path model = item[place / "path"].get<std::string>();
  if (!inference::looks_like_safetensors(model) || !std::filesystem::is_regular_file(model) ||
      item[place / "sha256"] != io::sha256_of_file(model))
    return {};
  return inference::load_model(model).contract.trained_on;
}

void warn_of_trained_ground(const Report& scores, Progress& progress) {
  const double share = scores["trained_on_share"];
  if (share == 0) return;
  progress.warn(std::format(
      "{:.3g}% of these labels lie on ground that the model trained on, so the scores flatter it.{}", 100 * share,
      scores.contains("not_trained_on")
          ? std::format(" On the rest, the mean IoU is {:.3f}.", scores["not_trained_on"]["mean_iou"].get<double>())
          : ""));
}

/// A class for each value of a map from elsewhere, and for each label, which is then taken to be a class value.
Legend legend_by_value(const io::Labels& values, const ReferenceOptions& options, Progress& progress) {
  Legend legend = training::legend_of({values});
  if (!options.classes.empty()) return legend;
  const SourceInfo& map = values.codes->info();
  for (const MapClass& entry :
       training::legend_of({io::open_labels(options.path, map, options.labels, legend, progress)})) {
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

Report evaluate_points(const io::ClassRaster& map, const PointOptions& options,
                       const std::vector<inference::TrainedGround>& trained_on, Progress& progress) {
  const PixelAreas areas = io::ground_areas(map.grid());
  Census census(map, areas, progress);
  Report scores = report_point_scores(check_points(options, map, census, progress), map);
  scores.update({{"simulated", map.info().simulated}, {"trained_on_share", 0.0}});
  if (const auto erase_trained = training::trained_ground_eraser(trained_on, map.info())) {
    Progress silent;
    const ReferencePoints points = read_reference_points(options, map.info(), map.legend(), true, silent);
    const auto trained = std::ranges::count_if(points.list, [&](const auto& point) {
      Block pixel({point.pixel.x, point.pixel.y, 1, 1}, 0);
      pixel.valid = {1};
      erase_trained(pixel);
      return !pixel.any_valid();
    });
    scores["trained_on_share"] = static_cast<double>(trained) / static_cast<double>(std::max(1UL, points.list.size()));
  }
  warn_of_trained_ground(scores, progress);
  return scores;
}

/// Maps one scene for each of the `scorers`: first as it is, and then under each of the corruptions. Returns whether
/// its labels are points.
bool score_scene(const Mapper& mapper, const ReferenceOptions& options, const Legend& legend,
                 std::vector<Scorer>& scorers, Progress& progress) {
  const SourceInfo& info = mapper.map_info();
  const bool has_points = io::holds_points(options.path, options.labels);
  const ReferencePoints points =
      has_points ? read_reference_points({options.path, options.labels}, info, legend, true, progress)
                 : ReferencePoints();
  const Reference reference =
      has_points ? Reference{legend, nullptr, {}} : open_reference(options, info, legend, progress);
  const std::vector<training::Corruption> corruptions = training::corruptions();
  for (std::size_t index = 0; index < scorers.size(); ++index) {
    Scorer& scorer = scorers[index];
    scorer.start(info, mapper.contract().trained_on);
    const auto score = [&](const ClassBlock& block) {
      if (!has_points) scorer.add_labels(block, reference.classes->read(block.window));
      for (const auto& [found, pixel, truth] : points.list) {
        if (!block.window.intersection({pixel.x, pixel.y, 1, 1}).empty()) scorer.add_point(block, pixel, truth);
      }
    };
    const auto corrupt = [&](SourcePtr image) {
      return index == 0 ? image : corruptions[index - 1].applied_to(std::move(image), mapper.statistics());
    };
    BriefProgress corrupted(progress, "Corrupting", scorers.size());
    for (std::size_t earlier = 0; earlier < index; ++earlier) corrupted.next();
    mapper.run(score, index == 0 ? progress : corrupted, {.probabilities = true, .alter = corrupt});
  }
  return has_points;
}

Report report_robustness(const std::vector<Scorer>& scorers, double clean, const std::string& labels) {
  Report rows = Report::array();
  for (auto scorer = scorers.begin(); const training::Corruption& corruption : training::corruptions()) {
    const Report scores = (++scorer)->report(labels);
    rows.push_back({{"corruption", corruption.kind},
                    {"strength", corruption.strength},
                    {"overall_accuracy", scores["overall_accuracy"]},
                    {"mean_iou", scores["mean_iou"]},
                    {"mean_iou_lost", clean - scores["mean_iou"].get<double>()}});
  }
  return rows;
}

Report evaluate_pixels(const inference::Model& model, const ModelEvaluation& options, Progress& progress) {
  const DataSet data = list_data(options.scenes, options.labels, options.scene, progress);
  std::vector<Example> examples = data.last_split(progress);
  require_labels(examples);
  Report facts;
  const bool of_photos = model.contract.photo_size > 0 && are_photos(examples, options.scene);
  if (of_photos) examples = readable_photos(unseen_photos(examples, model.contract, facts, progress), facts, progress);
  BriefProgress brief(progress, "Scoring", examples.size());
  Progress& own = examples.size() == 1 ? progress : brief;
  Legend legend;
  std::vector<Scorer> scorers;
  for (const Example& example : examples) {
    SceneOptions scene = options.scene;
    if (of_photos) scene.photo_size = model.contract.photo_size;
    ReferenceOptions reference = of_photos ? for_photos(options.reference, examples) : options.reference;
    std::tie(scene.path, reference.path) = std::pair(example.scene, example.labels);
    const Mapper mapper(scene, options.model, own);
    if (scorers.empty()) {
      legend = legend_for(mapper.legend(), reference.classes.empty() ? data.classes : reference.classes);
      if (reference.unlabelled == Unlabelled::background) ensure_background(legend);
      scorers.assign(options.robustness ? 1 + training::corruptions().size() : 1, {legend, mapper.legend()});
    }
    if (score_scene(mapper, reference, legend, scorers, own)) facts["design"] = nullptr;
    facts.update({{"computed_in", to_string(mapper.precision())}, {"scenes", examples.size()}});
    brief.next();
  }
  Report scores = scorers.front().report(examples.front().labels);
  scores.update(facts);
  if (facts.contains("design")) scores.update({{"points", scores["pixels"]}});
  if (options.robustness)
    scores.update({{"robustness", report_robustness(scorers, scores["mean_iou"], examples.front().labels)}});
  if (!of_photos) warn_of_trained_ground(scores, progress);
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
                           {options.path, options.labels, stratified}, trained_ground_of(map, path), progress);
  }
  if (stratified) throw InputError("--stratified is for points, and {} holds none.", options.path);
  Legend own = map.legend();
  if (own.empty()) own = legend_by_value(io::open_labels(path, map.info(), {}, {}, progress), options, progress);
  const Reference reference = open_reference(options, map.info(), legend_for(own, options.classes), progress);

  Scorer scorer(reference.legend, {});
  scorer.start(map.info(), trained_ground_of(map, path));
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
  const Report scores = scorer.report(options.path);
  warn_of_trained_ground(scores, progress);
  return scores;
}

Report evaluate_model(const ModelEvaluation& options, Progress& progress) {
  inference::Model model = open_model(options.model.file);
  if (model.contract.task == inference::Task::photos) return evaluate_classifier(std::move(model), options, progress);
  if (options.output)
    throw InputError("-o is for a classifier of photos. Other scores are printed; add --json to keep them.");
  return evaluate_pixels(model, options, progress);
}

}  // namespace cropmap::pipeline
