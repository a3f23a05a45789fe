#pragma once

#include <array>
#include <functional>

#include "core/class_block.h"
#include "core/field.h"
#include "core/source.h"
#include "inference/contract.h"
#include "pipeline/job.h"
#include "postprocess/accuracy.h"

namespace cropmap::pipeline {

/// Compares maps with labels, and keeps apart the ground that the model has not trained on.
class Scorer {
 public:
  /// `outputs` are the classes of a network's probabilities.
  Scorer(Legend legend, const Legend& outputs);

  /// The blocks that follow are of `scene`.
  void start(const SourceInfo& scene, const std::vector<inference::TrainedGround>& trained_on);
  void add_point(const ClassBlock& map, Corner pixel, int value);
  /// `labels` has the window of `map`.
  void add_labels(const ClassBlock& map, const Block& labels);

  /// Throws an InputError that names the file of `labels` if nothing was scored.
  Report report(const std::string& labels) const;

 private:
  Block unseen_in(const Window& window) const;
  void add(const ClassBlock& map, Corner pixel, int truth, bool is_unseen);

  Legend legend_;
  std::array<int, kNoClass> index_of_{};
  std::vector<int> outputs_;
  postprocess::ConfusionMatrix matrix_;
  postprocess::ConfusionMatrix unseen_;
  postprocess::AveragePrecision ranking_;
  std::function<void(Block&)> erase_trained_;
  std::string scene_name_;
  bool simulated_ = false;
};

}  // namespace cropmap::pipeline
