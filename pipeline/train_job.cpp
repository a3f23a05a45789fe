#include "pipeline/train_job.h"

#include <numeric>

#include "inference/transfer.h"
#include "io/digest.h"
#include "io/staging.h"
#include "pipeline/learning/material.h"
#include "pipeline/learning/starting_weights.h"
#include "pipeline/report/facts.h"
#include "pipeline/report/training_page.h"
#include "pipeline/scores.h"
#include "pipeline/warning_log.h"
#include "training/object_training.h"
#include "training/photos/temperature.h"
#include "training/trained_ground.h"
#include "training/trainer.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using inference::Model;
using inference::Task;

fs::path beside(fs::path model, const char* extension) { return model.replace_extension(extension); }

std::vector<fs::path> named_files(const TrainOptions& options) {
  std::vector<fs::path> files = options.gathering.scene.named_files();
  for (const auto* paths : {&options.scenes, &options.labels}) files.insert(files.end(), paths->begin(), paths->end());
  files.insert(files.end(),
               {options.gathering.reference.classes, options.pretrained, options.earlier, options.photos.groups});
  if (options.teacher) std::ranges::copy(options.teacher->model.files(), std::back_inserter(files));
  return files;
}

const inference::Network& choose_network(const TrainOptions& options, const std::optional<Model>& earlier) {
  if (options.network.empty() && !earlier) throw InputError("--network is required. See --help.");
  if (options.network.empty()) return earlier->network();
  const inference::Network& network = inference::find_network(options.network);
  if (earlier && (earlier->network().build != network.build))
    throw InputError("{} is a {} model, so it cannot start {}. Leave --network out, or learn from it with --teacher.",
                     options.earlier, earlier->contract.network, network.name);
  return network;
}

/// With all that the folds have in common.
Model untrained_model(const TrainOptions& options, const inference::Network& network,
                      const std::optional<Model>& earlier, const Material& material, const training::Recipe& recipe) {
  Model model{material.contract, {}};
  inference::Contract& contract = model.contract;
  contract.network = network.name;
  contract.revision = network.revision;
  contract.task = network.task;
  std::vector<std::string> without = options.without;
  if (earlier && options.network.empty()) std::ranges::copy(earlier->contract.without, std::back_inserter(without));
  contract.without = inference::modules_off(network, without);
  contract.patch_size = network.task == Task::patches ? recipe.sampling.chip_size : 0;
  contract.tile_size = options.tile_size.value_or(std::max(inference::Contract::kDefaultTile, 8 * contract.patch_size));
  if (earlier) contract.trained_on = earlier->contract.trained_on;
  if (network.task == Task::patches || network.task == Task::objects) {
    const double pixels = options.object_size.value_or(std::max(24.0, contract.patch_size * contract.patch_size / 8.0));
    contract.object_scales = training::choose_object_scales(material.splits.front().training, model, pixels);
  }
  if (network.task != Task::objects) model.weights = model.graph().initial_weights(recipe.sampling.seed);
  if (earlier) inference::load_earlier(*earlier, model);
  return model;
}

std::vector<training::Checkpoint> checkpoints_for(const TrainOptions& options, const Model& model,
                                                  const Material& material, const training::Recipe& recipe) {
  Report identity{inference::to_json(model.contract), report_recipe(recipe), options.pretrained, options.earlier,
                  options.teacher.has_value()};
  for (const training::Split& split : material.splits)
    identity.push_back({split.training.totals(), split.validation.totals()});
  const fs::path folder = beside(options.output.path, ".checkpoint");
  std::vector<training::Checkpoint> checkpoints;
  for (int fold = 0; fold < options.folds; ++fold) {
    const auto& checkpoint =
        checkpoints.emplace_back(folder, io::sha256_of_text(as_text(identity)), fold, options.checkpoint_seconds);
    if (!checkpoint.exists() || checkpoint.load()) continue;
    if (options.resume || !options.output.overwrite)
      throw InputError(
          "{} is from an unfinished run with other data or settings. Repeat that run's command, or start anew with "
          "--overwrite and without --resume.",
          folder);
    checkpoint.remove();
  }
  return checkpoints;
}

struct Trained {
  Model model;
  training::Outcome outcome;
  /// No value if they were left as they are.
  std::optional<postprocess::ConfusionMatrix> before_balancing{};
  std::optional<postprocess::ConfusionMatrix> test{};
  std::optional<double> temperature{};
};

training::Outcome fit(Model& model, const training::Split& split, const Material& material,
                      const training::Recipe& recipe, training::Checkpoint& checkpoint, Progress& progress) {
  if (model.contract.task != Task::objects)
    return training::train(model, split, material.lessons, recipe, checkpoint, progress);
  training::train_on_objects(model, split.training, recipe.sampling.balance, recipe.sampling.seed, progress);
  return {{}, training::validate(model, recipe.device, inference::Precision::fp32, split.validation)};
}

Trained train_fold(Model model, const training::Split& split, const Material& material, const training::Recipe& recipe,
                   bool balances_areas, training::Checkpoint& checkpoint, Progress& progress) {
  if (model.contract.photo_size > 0) model.contract.trained_photos = split.trained_photos;
  if (!model.contract.validated_on_teacher && model.contract.photo_size == 0)
    std::ranges::move(training::record_ground(split.training), std::back_inserter(model.contract.trained_on));
  training::Outcome outcome = fit(model, split, material, recipe, checkpoint, progress);
  Trained trained{std::move(model), std::move(outcome)};
  training::Validation& validation = trained.outcome.validation;
  if (balances_areas && material.labels_are_complete) {
    trained.before_balancing = validation.scores;
    validation = training::balance_areas(trained.model, split, validation, recipe.device);
  }
  trained.model.contract.validation_mean_iou = validation.scores.mean_iou();
  trained.model.contract.validation_accuracy = validation.scores.overall_accuracy();
  if (trained.model.contract.task == Task::photos) {
    const double temperature = training::fit_temperature(validation.answers);
    training::apply_temperature(temperature, trained.model);
    trained.temperature = temperature;
  }
  if (split.test)
    trained.test = training::validate(trained.model, recipe.device, inference::Precision::fp32, *split.test).scores;
  return trained;
}

Report report_readings(const std::vector<training::History::Reading>& readings) {
  Report pairs = Report::array();
  for (const auto& [step, value] : readings) pairs.push_back({step, value});
  return pairs;
}

Report report_model(const Trained& trained, const training::Recipe& recipe) {
  const inference::Contract& contract = trained.model.contract;
  const training::Outcome& outcome = trained.outcome;
  std::vector<inference::ObjectFeature> ranked = contract.features;
  std::ranges::stable_sort(ranked, std::greater{}, &inference::ObjectFeature::importance);
  Report features = Report::array();
  for (const auto& [name, importance] : ranked) features.push_back({{"name", name}, {"importance", importance}});
  const auto steps = static_cast<double>(outcome.history.steps - outcome.resumed_at);
  return {
      {"network", contract.network},
      {"without", contract.without},
      {"backbone", contract.backbone.empty() ? Report() : Report(contract.backbone)},
      {"parameters", trained.model.parameter_count()},
      {"recipe", contract.task == Task::objects ? Report() : report_recipe(recipe)},
      {"device", recipe.device.name()},
      {"precision", outcome.half_precision ? "bf16" : "fp32"},
      {"steps", outcome.history.steps},
      {"resumed_at_step", outcome.resumed_at},
      {"seconds_a_step", steps == 0 ? Report() : Report(outcome.step_seconds / steps)},
      {"stopped_early", outcome.history.stopped_early},
      {"simulated", contract.simulated},
      {"validation", report_scores(outcome.validation.scores, contract.legend)},
      {"validated_against", contract.validated_on_teacher ? "teacher" : "labels"},
      {"validated_on", std::array{"pixels", "patches", "pixels", "photos"}.at(static_cast<std::size_t>(contract.task))},
      {"test", trained.test ? report_scores(*trained.test, contract.legend) : Report()},
      {"temperature", or_null(trained.temperature)},
      {"before_balancing",
       trained.before_balancing ? report_scores(*trained.before_balancing, contract.legend) : Report()},
      {"features", features},
      {"curves",
       {{"loss", report_readings(outcome.history.losses)}, {"mean_iou", report_readings(outcome.history.scores)}}},
      {"precision_costs", inference::costs_to_json(trained.model.precision)}};
}

Report report_folds(const std::vector<postprocess::ConfusionMatrix>& folds, std::size_t kept) {
  Report report{{"kept", kept + 1}};
  const auto add = [&](const char* name, const auto& score) {
    const auto count = static_cast<double>(folds.size());
    std::vector<double> each(folds.size());
    std::ranges::transform(folds, each.begin(), score);
    const double mean = std::reduce(each.begin(), each.end()) / count;
    double squares = 0;
    for (const double value : each) squares += (value - mean) * (value - mean);
    report[name] = {{"mean", mean}, {"deviation", std::sqrt(squares / (count - 1))}, {"each", each}};
  };
  add("mean_iou", &postprocess::ConfusionMatrix::mean_iou);
  add("overall_accuracy", &postprocess::ConfusionMatrix::overall_accuracy);
  add("kappa", [](const postprocess::ConfusionMatrix& scores) { return scores.kappa().value_or(0); });
  return report;
}

}  // namespace

Report train(const TrainOptions& options, Progress& user) {
  const Stopwatch clock;
  WarningLog progress(user);
  const auto earlier = options.earlier.empty() ? std::nullopt : std::optional(inference::load_model(options.earlier));
  const inference::Network& network = choose_network(options, earlier);
  check_options(options, network);
  const io::Staging staging(options.output.path, options.output.overwrite, named_files(options));
  // The report belongs to the model, and goes when that does.
  const fs::path page_path = beside(options.output.path, ".report.html");
  const io::Staging page_staging(page_path, options.output.overwrite || !fs::exists(options.output.path),
                                 named_files(options));

  const Material material =
      gather_material(options, network, earlier ? earlier->contract : inference::Contract(), progress);
  staging.protect(material.files);
  const training::Recipe recipe = recipe_for(options, network, material.contract);
  Model start = untrained_model(options, network, earlier, material, recipe);
  std::vector<training::Checkpoint> checkpoints = checkpoints_for(options, start, material, recipe);
  const std::string pretrained = earlier ? options.earlier : load_pretrained(options.pretrained, start, progress);
  progress.note(std::format("Training on {}, and validating on {}.",
                            network.task == Task::objects ? "the CPU" : recipe.device.describe(),
                            material.splits.front().held_out));

  std::optional<Trained> best;
  std::size_t kept = 0;
  std::vector<postprocess::ConfusionMatrix> scores;
  for (const training::Split& split : material.splits) {
    const std::size_t fold = scores.size();
    if (options.folds > 1) progress.note(std::format("Fold {} of {}", fold + 1, options.folds));
    training::Recipe timed = recipe;
    if (pretrained == "none") timed.backbone_rate = 1;
    // Reading large scenes must not leave the training itself with no time.
    if (recipe.seconds)
      timed.seconds = std::max(0.5 * *recipe.seconds / options.folds, ((0.99 * *recipe.seconds) - clock.seconds()) /
                                                                          static_cast<double>(options.folds - fold));
    Trained trained = train_fold(start, split, material, timed, options.balances_areas, checkpoints[fold], progress);
    scores.push_back(trained.test.value_or(trained.outcome.validation.scores));
    if (best && trained.outcome.validation.scores.mean_iou() <= best->outcome.validation.scores.mean_iou()) continue;
    kept = fold;
    best = std::move(trained);
  }
  Trained& trained = best.value();  // NOLINT(bugprone-unchecked-optional-access): there is always a fold
  const training::Split& split = material.splits[kept];
  if (network.task == Task::segmentation)
    training::record_precisions(trained.model, recipe.device, split, trained.outcome.validation);

  Report report{{"output", options.output.path},
                {"report", page_path},
                {"pretrained", pretrained},
                {"held_out", split.held_out},
                {"teacher_tiles", 0}};
  report.update(material.facts);
  report.update(report_model(trained, recipe));
  report["folds"] = options.folds > 1 ? report_folds(scores, kept) : Report();
  report["seconds"] = clock.seconds();
  inference::save_model(trained.model, staging.path());
  io::write_file(page_staging.path(),
                 training_page(report, progress.warnings, trained.model, recipe.device, split.validation));
  staging.commit();
  page_staging.commit();
  for (const training::Checkpoint& checkpoint : checkpoints) checkpoint.remove();
  report["seconds"] = clock.seconds();
  return report;
}

}  // namespace cropmap::pipeline
