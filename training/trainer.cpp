#include "training/trainer.h"

#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "training/chip_sampler.h"
#include "training/learner.h"
#include "training/schedule.h"
#include "training/scoring.h"

namespace cropmap::training {
namespace {

/// The inverse fourth root of each class's share. Steeper weights inflate rare classes' hectares, and score lower.
std::vector<float> class_weights(const ClassCounts& counts) {
  const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  std::vector<float> weights;
  for (const std::int64_t count : counts) {
    weights.push_back(count == 0 ? 0.0F : static_cast<float>(std::pow(total / static_cast<double>(count), 0.25)));
  }
  return weights;
}

double planned_steps(const Recipe& recipe, const ClassCounts& counts) {
  const double step_pixels = 1.0 * recipe.batch_size * recipe.chip_size * recipe.chip_size;
  return recipe.epochs * std::max(50.0, static_cast<double>(std::reduce(counts.begin(), counts.end())) / step_pixels);
}

/// As many as fit with a first cycle of about ten epochs. A run against the clock is short, and restarts once.
int cycle_count(const Recipe& recipe) {
  if (recipe.seconds) return 2;
  return std::max(1, static_cast<int>(std::lround(std::log(1 + (recipe.epochs / 20.0)) / std::log(1.5))));
}

}  // namespace

Outcome train(inference::Model& model, const Split& split, const std::optional<LabelledGround>& lessons,
              const Recipe& recipe, Progress& progress) {
  const Stopwatch clock;
  const ClassCounts counts = split.training.totals();
  const ChipSampler sampler(split.training, recipe.chip_size, recipe.seed);
  const ChipSampler other_sampler(lessons.value_or(split.training), recipe.chip_size, recipe.seed);
  const auto learner = make_learner(model.graph(), model.weights,
                                    {recipe.device, tbb::this_task_arena::max_concurrency(),
                                     recipe.allow_half_precision, recipe.weight_decay, class_weights(counts)});
  const Schedule schedule(cycle_count(recipe));
  EarlyStopping stopping;
  Outcome outcome{.validation = postprocess::ConfusionMatrix(split.training.classes),
                  .half_precision = learner->half_precision()};

  ClassCounts best_areas;
  double validation_seconds = 0;
  const auto done = [&] {
    // The last validation must fit into the time as well, and those in lower precisions. They get at most half of it.
    constexpr double kValidationsLeft = 5.5;
    if (recipe.seconds)
      return (clock.seconds() / *recipe.seconds) +
             std::min(0.5, kValidationsLeft * validation_seconds / *recipe.seconds);
    return static_cast<double>(outcome.steps) / planned_steps(recipe, counts);
  };
  const auto step = [&] {
    throw_if_stop_requested();
    progress.advance("Training", std::min(1.0, done()));
    const std::int64_t first_chip = outcome.steps * recipe.batch_size;
    const double rate = recipe.learning_rate * schedule.rate(done());
    ++outcome.steps;
    const auto draw = [&](int index) { return (index % 2 == 0 ? sampler : other_sampler).draw(first_chip + index); };
    return learner->step(recipe.batch_size, draw, rate);
  };

  for (const Schedule::Check& check : schedule.checks()) {
    if (check.done < 1 && done() >= check.done) continue;
    double loss = step();
    while (done() < check.done && std::isfinite(loss)) loss = step();
    if (!std::isfinite(loss)) {
      if (outcome.validation.total() == 0) throw Error("The loss stopped being a number. Lower --learning-rate.");
      progress.warn("The loss stopped being a number, so training ends with the best weights so far.");
      outcome.stopped_early = true;
      break;
    }

    const Stopwatch validation_clock;
    inference::Model candidate{model.contract, learner->weights()};
    const Validation result = validate(candidate, recipe.device, inference::Precision::fp32, split.validation);
    const postprocess::ConfusionMatrix& scores = result.scores;
    validation_seconds = validation_clock.seconds();
    const bool best = stopping.record(scores.mean_iou(), check.ends_cycle);
    progress.note(std::format("Step {}: loss {:.3f}, validation mIoU {:.4f}{}", outcome.steps, loss, scores.mean_iou(),
                              best ? " (best)" : ""));
    if (best) {
      model.weights = std::move(candidate.weights);
      outcome.validation = scores;
      best_areas = result.areas;
    }
    outcome.stopped_early = stopping.should_stop() && check.done < 1;
    if (outcome.stopped_early) break;
  }
  model.contract.validation_mean_iou = outcome.validation.mean_iou();
  model.contract.validation_accuracy = outcome.validation.overall_accuracy();
  record_precisions(model, recipe.device, split, {outcome.validation, best_areas});
  return outcome;
}

}  // namespace cropmap::training
