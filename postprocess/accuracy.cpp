#include "postprocess/accuracy.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace cropmap::postprocess {
namespace {

std::optional<double> ratio(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::int64_t sum_over(int classes, const auto& term) {
  std::int64_t sum = 0;
  for (int index = 0; index < classes; ++index) sum += term(index);
  return sum;
}

}  // namespace

ConfusionMatrix& ConfusionMatrix::operator+=(const ConfusionMatrix& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus{});
  return *this;
}

std::int64_t ConfusionMatrix::total() const { return std::accumulate(counts_.begin(), counts_.end(), std::int64_t{0}); }

std::int64_t ConfusionMatrix::labelled_as(int index) const {
  return sum_over(classes_, [&](int mapped) { return count(index, mapped); });
}

std::int64_t ConfusionMatrix::mapped_as(int index) const {
  return sum_over(classes_, [&](int truth) { return count(truth, index); });
}

std::optional<double> ConfusionMatrix::precision(int index) const {
  return ratio(count(index, index), mapped_as(index));
}

std::optional<double> ConfusionMatrix::recall(int index) const {
  return ratio(count(index, index), labelled_as(index));
}

std::optional<double> ConfusionMatrix::iou(int index) const {
  return ratio(count(index, index), labelled_as(index) + mapped_as(index) - count(index, index));
}

double ConfusionMatrix::overall_accuracy() const {
  return ratio(sum_over(classes_, [&](int index) { return count(index, index); }), total()).value_or(0);
}

double ConfusionMatrix::mean_iou() const {
  double sum = 0;
  int present = 0;
  for (int index = 0; index < classes_; ++index) {
    if (const auto score = iou(index)) {
      sum += *score;
      ++present;
    }
  }
  return present == 0 ? 0 : sum / present;
}

}  // namespace cropmap::postprocess
