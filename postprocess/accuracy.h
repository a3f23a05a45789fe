#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace cropmap::postprocess {

/// Counts pixels by their true and their mapped class, both as indices into one legend.
class ConfusionMatrix {
 public:
  explicit ConfusionMatrix(int classes) : classes_(classes), counts_(static_cast<std::size_t>(classes) * classes) {}

  void add(int truth, int mapped) { ++counts_[(truth * classes_) + mapped]; }
  ConfusionMatrix& operator+=(const ConfusionMatrix& other);

  int classes() const { return classes_; }
  std::int64_t count(int truth, int mapped) const { return counts_[(truth * classes_) + mapped]; }
  std::int64_t total() const;
  std::int64_t labelled_as(int index) const;
  std::int64_t mapped_as(int index) const;

  // A score with nothing to divide by has no value.
  std::optional<double> precision(int index) const;
  std::optional<double> recall(int index) const;
  std::optional<double> iou(int index) const;

  double overall_accuracy() const;
  /// Over the classes that occur in the labels or in the map.
  double mean_iou() const;

 private:
  int classes_;
  std::vector<std::int64_t> counts_;
};

}  // namespace cropmap::postprocess
