#pragma once

#include "pipeline/distillation.h"
#include "pipeline/reference.h"
#include "pipeline/scene/scene.h"
#include "training/trainer.h"

namespace cropmap::pipeline {

struct TrainOptions {
  SceneOptions scene;
  ReferenceOptions reference;
  /// A second scene to validate on, opened with the first one's options. If empty, regions are held out.
  std::string validation_scene;
  std::string validation_pan;
  std::vector<std::string> validation_later_dates;
  std::string validation_labels;
  bool allow_mismatch = false;
  std::string network;
  /// A .safetensors file, a Hugging Face repository or "none". If empty, the network's own, where it can be had.
  std::string pretrained;
  /// With one, the reference may have no path.
  std::optional<TeacherOptions> teacher;
  /// Its time counts from the job's start. A chip size, batch size or learning rate of 0 stands for the network's own.
  training::Recipe recipe;
  int tile_size = inference::Contract::kDefaultTile;
  OutputOptions output;
};

Report train(const TrainOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
