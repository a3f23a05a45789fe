#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace cropmap::postprocess {

/// Counts pixels or points by their true and their mapped class, both as indices into one legend. Scores go by weight.
class ConfusionMatrix {
 public:
  explicit ConfusionMatrix(int classes)
      : classes_(classes), counts_(static_cast<std::size_t>(classes) * classes), weights_(counts_.size()) {}

  void add(int truth, int mapped, double weight = 1) {
    ++counts_[(truth * classes_) + mapped];
    weights_[(truth * classes_) + mapped] += weight;
  }

  int classes() const { return classes_; }
  std::int64_t count(int truth, int mapped) const { return counts_[(truth * classes_) + mapped]; }
  std::int64_t total() const;
  std::int64_t labelled_as(int index) const;
  std::int64_t mapped_as(int index) const;

  // A score with nothing to divide by has no value.
  std::optional<double> precision(int index) const;
  std::optional<double> recall(int index) const;
  std::optional<double> f1(int index) const;
  std::optional<double> iou(int index) const;
  /// Mapped over true.
  std::optional<double> area_ratio(int index) const;
  std::optional<double> kappa() const;
  double overall_accuracy() const;

  using Score = std::optional<double> (ConfusionMatrix::*)(int) const;
  /// Over the classes that occur in the labels or in the map. A score without a value counts as 0.
  double mean(Score score) const;
  double mean_iou() const { return mean(&ConfusionMatrix::iou); }

 private:
  double weight(int truth, int mapped) const { return weights_[(truth * classes_) + mapped]; }
  double true_weight(int index) const;
  double mapped_weight(int index) const;

  int classes_;
  std::vector<std::int64_t> counts_;
  std::vector<double> weights_;
};

/// The area under each class's curve of precision against recall, in steps, with probabilities rounded to 0.0001.
class AveragePrecision {
 public:
  explicit AveragePrecision(int classes) : classes_(classes), levels_(static_cast<std::size_t>(classes) * kLevels) {}

  void add(int index, double probability, bool is_true, double weight = 1);
  /// Where only the winner's probability is known, the others share the rest. That is exact for two classes.
  void add_winner(int truth, int mapped, double probability, double weight = 1);

  /// No value if the class has no label.
  std::optional<double> of(int index) const;
  /// Over those that have one.
  std::optional<double> mean() const;

 private:
  static constexpr int kLevels = 10001;

  struct Level {
    double all = 0;
    double positive = 0;
  };

  int classes_;
  std::vector<Level> levels_;
};

}  // namespace cropmap::postprocess
