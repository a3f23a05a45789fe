#include "postprocess/accuracy.h"

#include <algorithm>
#include <numeric>

namespace cropmap::postprocess {
namespace {

std::optional<double> ratio(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

auto sum_over(int classes, const auto& term) {
  decltype(term(0)) sum = 0;
  for (int index = 0; index < classes; ++index) sum += term(index);
  return sum;
}

}  // namespace

std::int64_t ConfusionMatrix::total() const { return std::accumulate(counts_.begin(), counts_.end(), std::int64_t{0}); }

std::int64_t ConfusionMatrix::labelled_as(int index) const {
  return sum_over(classes_, [&](int mapped) { return count(index, mapped); });
}

std::int64_t ConfusionMatrix::mapped_as(int index) const {
  return sum_over(classes_, [&](int truth) { return count(truth, index); });
}

double ConfusionMatrix::true_weight(int index) const {
  return sum_over(classes_, [&](int mapped) { return weight(index, mapped); });
}

double ConfusionMatrix::mapped_weight(int index) const {
  return sum_over(classes_, [&](int truth) { return weight(truth, index); });
}

std::optional<double> ConfusionMatrix::precision(int index) const {
  return ratio(weight(index, index), mapped_weight(index));
}

std::optional<double> ConfusionMatrix::recall(int index) const {
  return ratio(weight(index, index), true_weight(index));
}

std::optional<double> ConfusionMatrix::f1(int index) const {
  return ratio(2 * weight(index, index), true_weight(index) + mapped_weight(index));
}

std::optional<double> ConfusionMatrix::iou(int index) const {
  return ratio(weight(index, index), true_weight(index) + mapped_weight(index) - weight(index, index));
}

std::optional<double> ConfusionMatrix::area_ratio(int index) const {
  return ratio(mapped_weight(index), true_weight(index));
}

double ConfusionMatrix::overall_accuracy() const {
  const double right = sum_over(classes_, [&](int index) { return weight(index, index); });
  return ratio(right, std::accumulate(weights_.begin(), weights_.end(), 0.0)).value_or(0);
}

std::optional<double> ConfusionMatrix::kappa() const {
  const double all = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  const double by_chance =
      sum_over(classes_, [&](int index) { return true_weight(index) / all * mapped_weight(index) / all; });
  return ratio(overall_accuracy() - by_chance, 1 - by_chance);
}

double ConfusionMatrix::mean(Score score) const {
  const double sum = sum_over(classes_, [&](int index) { return (this->*score)(index).value_or(0); });
  return ratio(sum, sum_over(classes_, [&](int index) { return iou(index) ? 1 : 0; })).value_or(0);
}

void AveragePrecision::add(int index, double probability, bool is_true, double weight) {
  const int step = (static_cast<int>(std::clamp(probability, 0.0, 1.0) * 2 * (kLevels - 1)) + 1) / 2;
  Level& level = levels_[(index * kLevels) + step];
  level.all += weight;
  level.positive += is_true ? weight : 0;
}

void AveragePrecision::add_winner(int truth, int mapped, double probability, double weight) {
  const double of_others = (1 - probability) / std::max(1, classes_ - 1);
  for (int index = 0; index < classes_; ++index)
    add(index, index == mapped ? probability : of_others, index == truth, weight);
}

std::optional<double> AveragePrecision::of(int index) const {
  Level above;
  double sum = 0;
  for (int step = kLevels - 1; step >= 0; --step) {
    const Level& level = levels_[(index * kLevels) + step];
    above = {above.all + level.all, above.positive + level.positive};
    if (level.positive > 0) sum += level.positive * above.positive / above.all;
  }
  return ratio(sum, above.positive);
}

std::optional<double> AveragePrecision::mean() const {
  return ratio(sum_over(classes_, [&](int index) { return of(index).value_or(0); }),
               sum_over(classes_, [&](int index) { return of(index) ? 1 : 0; }));
}

}  // namespace cropmap::postprocess
