#pragma once

#include <map>
#include <mutex>

#include "core/class_block.h"
#include "inference/inspector.h"
#include "io/photo.h"
#include "pipeline/mapper.h"

namespace cropmap::pipeline {

/// What a model makes of one photo.
struct Finding {
  /// Why the photo cannot be read; empty if it can.
  std::string failure;
  io::Photo photo;
  /// From a classifier: for each class, and the classes' indices from the most probable to the least.
  std::vector<float> probabilities;
  std::vector<int> ranking;
  /// Otherwise, with class indices.
  ClassBlock mask;
};

/// A classifier of photos, or a model that draws masks on them, ready to run.
class PhotoModel {
 public:
  /// `size` takes the place of a mask model's own. Throws an InputError if the model is not for photos.
  PhotoModel(inference::Model model, const ModelOptions& options, std::optional<int> size, bool inspects);

  const inference::Contract& contract() const { return model_.contract; }
  bool classifies() const { return contract().task == inference::Task::photos; }

  /// Calls `see` with each file's number and finding, from any thread. Only a few findings exist at once.
  void run(const std::vector<std::string>& files, const std::function<void(std::size_t, const Finding&)>& see,
           const std::string& task, Progress& progress) const;
  /// For the most probable class. Only if it `inspects`.
  inference::Insight inspect(const Finding& finding) const;

 private:
  std::vector<Finding> examine(std::span<const std::string> files) const;
  SourcePtr input_of(const io::Photo& photo) const;
  ClassBlock draw_mask(const Source& input) const;
  std::shared_ptr<Predictor> predictor_for(const Window& tile) const;

  inference::Model model_;
  ModelOptions options_;
  inference::Precision precision_;
  int size_;
  inference::Inspector inspector_;
  mutable std::mutex mutex_;
  /// By the width and height of their tiles.
  mutable std::map<std::pair<int, int>, std::shared_ptr<Predictor>> predictors_;
};

}  // namespace cropmap::pipeline
