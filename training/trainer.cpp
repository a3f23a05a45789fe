#include "training/trainer.h"

#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "training/area_balance.h"

namespace cropmap::training {
namespace {

using inference::Precision;
using inference::Task;

/// The inverse fourth root of each class's share. Steeper weights inflate rare classes' hectares, and score lower.
std::vector<float> class_weights(const ClassCounts& counts) {
  const auto total = static_cast<double>(sum(counts));
  std::vector<float> weights;
  for (const std::int64_t count : counts) {
    weights.push_back(count == 0 ? 0.0F : static_cast<float>(std::pow(total / static_cast<double>(count), 0.25)));
  }
  return weights;
}

/// Whether it has a norm that starts transparent and that no batch has passed through yet.
bool awaits_priming(const inference::Model& model) {
  const inference::Graph graph = model.graph();
  return std::ranges::any_of(graph.nodes(), [&](const inference::Node& node) {
    const auto* convolution = std::get_if<inference::op::Convolution>(&node.operation);
    return convolution != nullptr && convolution->starts_transparent &&
           std::ranges::max(model.weights.at(convolution->norm + ".running_mean").values) == 0;
  });
}

/// The mean probability of the true class. On a few dozen photos, counting the right answers would pick by luck.
double expected_accuracy(const Answers& answers) {
  const std::size_t classes = answers.probabilities.size() / answers.truths.size();
  double total = 0;
  for (std::size_t photo = 0; const int truth : answers.truths)
    total += answers.probabilities[(photo++ * classes) + truth];
  return total / static_cast<double>(answers.truths.size());
}

struct Plan {
  double steps = kInfinity;
  Schedule schedule{1};
  std::vector<Schedule::Check> checks{};
};

Plan plan_for(const Recipe& recipe, const ClassCounts& counts, Task task) {
  const double side = task == Task::photos ? 1 : recipe.sampling.chip_size;
  const double epoch_steps = std::max(task == Task::photos ? 10.0 : 50.0,
                                      static_cast<double>(sum(counts)) / (recipe.batch_size * side * side));
  Plan plan;
  if (recipe.epochs) plan.steps = *recipe.epochs * epoch_steps;
  if (recipe.steps) plan.steps = std::min<double>(plan.steps, *recipe.steps);
  // As many cycles as fit with a first one of about ten epochs. A run against the clock is short, and has one, as
  // has the fine-tuning of a classifier of photos.
  const double epochs = recipe.seconds || task == Task::photos ? 0 : plan.steps / epoch_steps;
  plan.schedule = Schedule(std::max(1, static_cast<int>(std::lround(std::log(1 + (epochs / 20)) / std::log(1.5)))));
  plan.checks = recipe.patience_epochs && epochs >= 1 ? Schedule::even_checks(static_cast<int>(std::lround(epochs)))
                                                      : plan.schedule.checks();
  return plan;
}

class Run {
 public:
  Run(inference::Model& model, const Split& split, const std::optional<LabelledGround>& lessons, const Recipe& recipe,
      Checkpoint& checkpoint, Progress& progress)
      : model_(model),
        split_(split),
        recipe_(recipe),
        checkpoint_(checkpoint),
        progress_(progress),
        plan_(plan_for(recipe, split.training.totals(), model.contract.task)),
        samplers_{ChipSampler(split.training, model.contract, recipe.sampling),
                  ChipSampler(lessons.value_or(split.training), model.contract, recipe.sampling)},
        stopping_{recipe.patience_epochs.value_or(2)} {
    const std::optional<Checkpoint::State> earlier = checkpoint.load();
    learner_ = make_learner(model.graph(), earlier ? earlier->learner : model.weights,
                            {recipe.device, tbb::this_task_arena::max_concurrency(), recipe.allow_half_precision,
                             recipe.repeatable, recipe.weight_decay, class_weights(split.training.totals()),
                             recipe.backbone_rate, model.contract.task == Task::photos ? 0 : Learner::kUsualDiceShare,
                             recipe.plain_descent, !earlier && awaits_priming(model)});
    if (!earlier) return;
    history_ = earlier->history;
    stopping_ = earlier->stopping;
    if (!history_.scores.empty()) model.weights = inference::load_model(checkpoint.best_path()).weights;
    progress.note(std::format("Going on from step {} of an earlier run.", history_.steps));
  }

  Outcome finish() {
    const std::int64_t resumed_at = history_.steps;
    while (history_.checks < plan_.checks.size() && !history_.stopped_early) {
      const Schedule::Check& check = plan_.checks[history_.checks];
      const bool was_overtaken = check.done < 1 && !history_.scores.empty() &&
                                 history_.scores.back().step == history_.steps && done() >= check.done;
      const bool sound = was_overtaken || (step_until(check.done) && validate_at(check));
      if (!sound) give_up();
      ++history_.checks;
      if (!was_overtaken && sound) save();
    }
    if (!best_) best_ = validate(model_, recipe_.device, Precision::fp32, split_.validation);
    return {history_, std::move(*best_), learner_->half_precision(), resumed_at, step_seconds_};
  }

 private:
  double seconds() const { return history_.seconds + clock_.seconds(); }

  double done() const {
    const double by_steps = static_cast<double>(history_.steps) / plan_.steps;
    if (!recipe_.seconds) return by_steps;
    // The last validation must fit into the time as well, and those for areas and lower precisions. They get at most
    // half of it.
    const double validations_left = model_.contract.task == Task::segmentation ? 8.5 : 5;
    return std::max(by_steps, (seconds() / *recipe_.seconds) +
                                  std::min(0.5, validations_left * validation_seconds_ / *recipe_.seconds));
  }

  /// Returns whether the loss is still a number.
  bool step_until(double end) {
    while (done() < end || history_.steps == 0) {
      if (stop_requested() || checkpoint_.is_due()) save();
      if (stop_requested()) progress_.note("Run the same command again to go on from here.");
      throw_if_stop_requested();
      const Stopwatch step_clock;
      const std::int64_t first_chip = history_.steps * recipe_.batch_size;
      const double loss = learner_->step(
          recipe_.batch_size, [&](int index) { return samplers_.at(index % 2).draw(first_chip + index); },
          recipe_.learning_rate * plan_.schedule.rate(done()));
      step_seconds_ += step_clock.seconds();
      if (!std::isfinite(loss)) return false;
      ++history_.steps;
      record(loss);
    }
    return true;
  }

  void record(double loss) {
    constexpr double kReadings = 200;
    losses_.push_back(loss);
    progress_.advance("Training", std::min(1.0, done()));
    if (done() * kReadings < static_cast<double>(history_.losses.size())) return;
    history_.losses.push_back(
        {history_.steps, std::reduce(losses_.begin(), losses_.end()) / static_cast<double>(losses_.size())});
    losses_.clear();
    progress_.describe_state(std::format("step {}, loss {:.3f}", history_.steps, history_.losses.back().value));
  }

  /// Returns whether the network's answers are still numbers.
  bool validate_at(const Schedule::Check& check) {
    const Stopwatch validation_clock;
    inference::Model candidate{model_.contract, learner_->weights()};
    std::optional<Validation> result;
    try {
      result = validate(candidate, recipe_.device, Precision::fp32, split_.validation);
    } catch (const InputError&) {
      return false;
    } catch (const Error&) {
      save();
      throw;
    }
    validation_seconds_ = validation_clock.seconds();
    const bool of_photos = model_.contract.task == Task::photos;
    const double score = of_photos ? expected_accuracy(result->answers) : result->scores.mean_iou();
    history_.scores.push_back({history_.steps, score});
    const bool is_best = stopping_.record(score, check.ends_round);
    history_.stopped_early = stopping_.should_stop() && check.done < 1;
    progress_.note(std::format("Step {}: loss {:.3f}, validation {} {:.4f}{}", history_.steps,
                               history_.losses.back().value, of_photos ? "score" : "mIoU", score,
                               is_best ? " (best)" : ""));
    if (!is_best) return true;
    model_.weights = std::move(candidate.weights);
    model_.contract.validation_mean_iou = result->scores.mean_iou();
    model_.contract.validation_accuracy = result->scores.overall_accuracy();
    checkpoint_.save_best(model_);
    best_ = std::move(result);
    return true;
  }

  void give_up() {
    if (history_.scores.empty()) {
      checkpoint_.remove();
      throw Error(
          "The loss stopped being a number at step {}. Lower --learning-rate, or look for extreme values in the "
          "scenes, such as an undeclared nodata value.",
          history_.steps);
    }
    progress_.warn(std::format(
        "The loss stopped being a number at step {}, so training ends with the best weights so far.", history_.steps));
    history_.stopped_early = true;
  }

  void save() {
    History history = history_;
    history.seconds = seconds();
    checkpoint_.save({history, stopping_, learner_->state()});
  }

  Stopwatch clock_;
  inference::Model& model_;
  const Split& split_;
  const Recipe& recipe_;
  Checkpoint& checkpoint_;
  Progress& progress_;
  Plan plan_;
  std::array<ChipSampler, 2> samplers_;
  std::unique_ptr<Learner> learner_;
  History history_;
  EarlyStopping stopping_;
  std::optional<Validation> best_;
  /// Since the last reading.
  std::vector<double> losses_;
  double validation_seconds_ = 0;
  double step_seconds_ = 0;
};

}  // namespace

Outcome train(inference::Model& model, const Split& split, const std::optional<LabelledGround>& lessons,
              const Recipe& recipe, Checkpoint& checkpoint, Progress& progress) {
  return Run(model, split, lessons, recipe, checkpoint, progress).finish();
}

Validation balance_areas(inference::Model& model, const Split& split, const Validation& before,
                         const inference::Device& device) {
  std::vector grounds{&before.answers};
  // A forest knows its training objects by heart, so they would show no shift.
  const bool with_training = model.contract.task != Task::objects;
  const Answers on_training =
      with_training ? validate(model, device, Precision::fp32, split.training).answers : Answers();
  if (with_training) grounds.push_back(&on_training);
  std::vector<float>& offsets = model.class_offsets();
  std::ranges::transform(offsets, area_offsets(grounds, split.training.classes), offsets.begin(), std::plus{});
  return validate(model, device, Precision::fp32, split.validation);
}

}  // namespace cropmap::training
