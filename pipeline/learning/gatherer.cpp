#include "pipeline/learning/gatherer.h"

#include "core/text.h"
#include "io/staging.h"
#include "pipeline/conform.h"
#include "pipeline/learning/brief_progress.h"
#include "preprocess/bands.h"
#include "training/class_labels.h"
#include "training/label_shift.h"
#include "training/point_labels.h"

namespace cropmap::pipeline {
namespace {

using Statistics = std::vector<BandStatistics>;

/// As if of one scene that is made of all.
Statistics pooled(const std::vector<Statistics>& scenes) {
  const auto count = static_cast<double>(scenes.size());
  Statistics all(scenes.front().size(), {0, 0, 0, 0});
  for (std::size_t band = 0; band < all.size(); ++band) {
    for (const Statistics& scene : scenes) {
      all[band].mean += scene[band].mean / count;
      all[band].low += scene[band].low / count;
      all[band].high += scene[band].high / count;
    }
    for (const Statistics& scene : scenes)
      all[band].deviation = std::hypot(
          all[band].deviation, std::hypot(scene[band].deviation, scene[band].mean - all[band].mean) / std::sqrt(count));
  }
  return all;
}

[[noreturn]] void refuse_single_class(const std::string& path, const std::string& name) {
  throw InputError(
      "The labels in {} show a single class, '{}', and a model that knows no other would map it everywhere. Add "
      "--unlabelled background if the rest of the scene is not '{}'; --unlabelled ignore needs a drawn non-crop class.",
      path, name, name);
}

}  // namespace

std::pair<inference::Contract, SourcePtr> first_contract(const Scene& scene, const std::vector<std::string>& used_bands,
                                                         std::size_t sampled_pixels) {
  const SourceInfo& info = scene.image->info();
  std::vector<int> indices;
  for (const std::string& name : used_bands) {
    const auto found = std::ranges::find(info.bands, band_name(name), &Band::name);
    if (found == info.bands.end() || found->name.empty())
      throw InputError("--use-bands names '{}', and {} has {}. --bands names a file's bands.", name, info.name,
                       describe(info.bands));
    indices.push_back(static_cast<int>(found - info.bands.begin()));
    if (std::ranges::count(indices, indices.back()) > 1) throw InputError("--use-bands names '{}' twice.", name);
  }
  const SourcePtr image = indices.empty() ? scene.rounded_image() : preprocess::picked(scene.rounded_image(), indices);
  return {contract_for(*image, sampled_pixels), image};
}

std::vector<std::string> class_names(const training::LabelledGround& ground, const Legend& legend, bool present) {
  std::vector<std::string> names;
  for (std::size_t index = 0; const std::int64_t count : ground.totals()) {
    if ((count > 0) == present) names.push_back(legend[index].name);
    ++index;
  }
  return names;
}

Gatherer::Gatherer(GatherOptions options, int margin, const std::filesystem::path& folder, Progress& progress)
    : options_(std::move(options)),
      margin_(std::max(64, margin)),
      store_(options_.scene.scratch.empty() ? io::nearest_existing(folder.empty() ? "." : folder)
                                            : std::filesystem::path(options_.scene.scratch)),
      progress_(progress) {}

SourcePtr Gatherer::open_image(SceneOptions options, std::size_t sampled_pixels, Progress& progress) {
  if (!contract_.bands.empty())
    return conform(open_scene(as_the_model_wants(std::move(options), contract_), progress).clipped(), contract_,
                   options_.allow_mismatch, progress);
  const Scene scene = open_scene(options, progress).clipped();
  SourcePtr image;
  std::tie(contract_, image) = first_contract(scene, options_.used_bands, sampled_pixels);
  encoding_ = scene.encoding;
  details_ = scene.preparation;
  return image;
}

Gatherer::Kept Gatherer::keep(const Example& example, SceneOptions options, std::size_t among, Progress& progress) {
  const std::size_t sampled_pixels = std::max(std::size_t{1} << 16U, (std::size_t{1} << 21U) / among);
  const ReferenceOptions& reference = options_.reference;
  const bool has_background = reference.unlabelled == Unlabelled::background;
  Kept kept{
      .ground = {}, .labels = {}, .statistics = {}, .from_points = io::holds_points(example.labels, reference.labels)};
  if (kept.from_points && has_background)
    throw InputError(
        "{} holds points, so the ground between them cannot be background. Leave --unlabelled out, and put points on "
        "ground that is no crop too.",
        example.labels);
  options.path = example.scene;
  const bool is_first = contract_.bands.empty();
  const SourcePtr image = open_image(options, sampled_pixels, progress);
  kept.statistics = is_first ? contract_.statistics : preprocess::sample_statistics(*image, sampled_pixels);
  // One small scene says little of the range of the others.
  if (!settled_) contract_.statistics.clear();

  kept.labels = kept.from_points
                    ? training::grow_points(
                          io::read_points(example.labels, image->info(), reference.labels, given_legend_, progress),
                          example.labels, *preprocess::normalised(image, kept.statistics), progress)
                    : io::open_labels(example.labels, image->info(), reference.labels, given_legend_, progress);
  // Labels that the legend does not list should be refused before the long work.
  Progress silent;
  const SourcePtr listed = given_legend_.empty()
                               ? kept.labels.codes
                               : training::class_labels(kept.labels, given_legend_, std::nullopt, silent);
  if (!has_background && !settled_) {
    kept.unlabelled =
        kept.from_points ? 1 : training::unlabelled_share(*image, *listed, 4.0 * static_cast<double>(sampled_pixels));
    if (among == 1 && kept.labels.meanings.size() == 1)
      refuse_single_class(example.labels, kept.labels.meanings.begin()->second.value);
    if (!kept.from_points && (among == 1 || image->grid().window().area() > 64 * sampled_pixels))
      check_coverage(kept.unlabelled, image->info().name);
  }
  for (const SourcePtr& source : {image, kept.labels.codes})
    std::ranges::copy(source->info().files, std::back_inserter(files_));
  kept.ground = store_.add(*image, *kept.labels.codes, kept.labels.bounds,
                           has_background ? std::nullopt : std::optional(margin_), progress);
  kept.labels.codes = kept.ground.codes;
  // Masks for a heap of small images were drawn on those very images.
  constexpr std::size_t kSmallImage = 1U << 18U;
  const Grid& grid = image->grid();
  if (options_.corrects_shifts && !kept.from_points && grid.georeferenced() &&
      (among <= 20 || grid.window().area() > kSmallImage))
    correct_shift(kept);
  return kept;
}

void Gatherer::correct_shift(Kept& kept) {
  const auto shift =
      training::find_label_shift(*preprocess::normalised(kept.ground.image, kept.statistics), *kept.labels.codes,
                                 kept.ground.windows, options_.reference.unlabelled == Unlabelled::background);
  if (!shift) return;
  kept.labels.codes = training::moved(kept.labels.codes, *shift);
  const SourceInfo& scene = kept.ground.image->info();
  const Point size = scene.grid.pixel_size.value_or(Point{1, 1});
  const double metres = std::hypot(shift->x * size.x, shift->y * size.y);
  shifts_.push_back({{"scene", scene.name}, {"columns", shift->x}, {"rows", shift->y}, {"metres", metres}});
  progress_.warn(
      std::format("{} lies {:.3g} m from its labels, so they are moved by {} columns and {} rows to fit. Its maps will "
                  "be off by as "
                  "much unless its position is corrected. --label-shift none leaves the labels where they are.",
                  scene.name, metres, shift->x, shift->y));
}

/// Labels that show only crops would teach a network that everything is a crop, and score perfectly.
void Gatherer::check_coverage(double unlabelled, const std::string& where) const {
  if (options_.reference.unlabelled || unlabelled <= kLargestSilentShare) return;
  throw InputError(
      "{:.0f}% of the valid ground of {} has no label. Say what it is. --unlabelled background: none of it is a "
      "labelled crop. --unlabelled ignore: it is unknown; this needs a drawn non-crop class, or all ground gets mapped "
      "as some crop.",
      100 * unlabelled, where);
}

std::vector<Gatherer::Kept> Gatherer::keep_all(const std::vector<Example>& examples, const SceneOptions& options) {
  require_labels(examples);
  if (examples.size() == 1) return {keep(examples.front(), options, 1, progress_)};
  std::vector<Kept> scenes;
  std::vector<std::string> reasons;
  const inference::Contract before = contract_;
  BriefProgress brief(progress_, "Reading scenes", examples.size());
  for (const Example& example : examples) {
    try {
      scenes.push_back(keep(example, options, examples.size(), brief));
    } catch (const io::Elsewhere& failure) {
      reasons.emplace_back(failure.what());
    } catch (const TooCloudy& failure) {
      reasons.emplace_back(failure.what());
    }
    // The contract must be that of a scene that is learnt from.
    if (scenes.empty()) contract_ = before;
    brief.next();
  }
  if (scenes.empty())
    throw InputError("None of the {} scenes can be used. The first: {}", examples.size(), reasons.front());
  if (!reasons.empty())
    progress_.warn(
        std::format("{} of {} scenes are left out. The first: {}", reasons.size(), examples.size(), reasons.front()));
  return scenes;
}

training::LabelledGround Gatherer::survey(const std::vector<Kept>& scenes) {
  const bool has_background = options_.reference.unlabelled == Unlabelled::background;
  const std::optional<int> background =
      has_background ? std::optional(ensure_background(contract_.legend)) : std::nullopt;
  validate(contract_.legend, scenes.front().labels.codes->info().name);
  training::LabelledGround ground{{}, static_cast<int>(contract_.legend.size()), {}};
  BriefProgress brief(progress_, "Reading labels", scenes.size());
  for (const Kept& kept : scenes) {
    for (const Window& window : kept.ground.windows)
      ground.cells.push_back({static_cast<int>(ground.scenes.size()), window});
    ground.scenes.push_back(
        {kept.ground.image,
         training::on_valid_pixels(training::class_labels(kept.labels, contract_.legend, background, brief),
                                   kept.ground.observed)});
  }
  return training::survey(std::move(ground), progress_);
}

training::LabelledGround Gatherer::gather(const std::vector<Example>& examples, const Legend& legend) {
  given_legend_ = legend;
  const std::vector<Kept> scenes = keep_all(examples, options_.scene);
  std::vector<Statistics> statistics;
  std::vector<io::Labels> labels;
  double undrawn = 0;
  for (const Kept& kept : scenes) {
    statistics.push_back(kept.statistics);
    labels.push_back(kept.labels);
    unlabelled_ += kept.unlabelled / static_cast<double>(scenes.size());
    undrawn += kept.from_points ? 0 : kept.unlabelled / static_cast<double>(scenes.size());
    contract_.simulated = contract_.simulated || kept.ground.image->info().simulated;
  }
  for (const Kept& kept : scenes)
    require_same_units(kept.ground.image->info().name, kept.statistics, scenes.front().ground.image->info().name,
                       statistics.front());
  contract_.statistics = pooled(statistics);
  contract_.legend = legend.empty() ? training::legend_of(labels) : legend;
  training::LabelledGround ground = survey(scenes);
  given_legend_ = contract_.legend;
  settled_ = true;

  if (const auto present = class_names(ground, contract_.legend, true); present.size() < 2)
    refuse_single_class(examples.front().labels, present.front());
  check_coverage(undrawn, "the scenes");
  if (const auto absent = class_names(ground, contract_.legend, false); !absent.empty())
    progress_.warn(std::format("These classes have no labelled pixel, so they cannot be learnt: {}.", listed(absent)));
  if (scenes.front().from_points && !options_.reference.unlabelled && !background_of(contract_.legend))
    progress_.warn(std::format(
        "All ground will be mapped as one of {}. If some is none of these, give it points of a class 'other'.",
        listed(class_names(ground, contract_.legend, true))));
  return ground;
}

training::LabelledGround Gatherer::gather_more(const std::vector<Example>& examples, const SceneOptions& options) {
  const Statistics statistics = contract_.statistics;
  if (examples.size() > 1) contract_.statistics.clear();
  const std::vector<Kept> scenes = keep_all(examples, options);
  contract_.statistics = statistics;
  for (const Kept& kept : scenes)
    require_same_units(kept.ground.image->info().name, kept.statistics, "the training ground", statistics);
  return survey(scenes);
}

}  // namespace cropmap::pipeline
