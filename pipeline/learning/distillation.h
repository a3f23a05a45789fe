#pragma once

#include "pipeline/model_loading.h"
#include "pipeline/scene/scene.h"
#include "training/lessons.h"

namespace cropmap::pipeline {

struct TeacherOptions {
  ModelFile model;
  /// Further scenes without labels, opened with the training scene's options.
  std::vector<std::string> imagery;
};

/// Throws an InputError unless the two legends have the same classes in the same order.
void require_same_classes(const Legend& student, const inference::Model& teacher, const std::filesystem::path& path);

/// The training scene and the further imagery, as both models are fed them.
std::vector<training::SharedScene> share_scenes(const Scene& scene, const SceneOptions& options,
                                                const std::vector<std::string>& imagery,
                                                const inference::Contract& teacher, const inference::Contract& student,
                                                bool allow_mismatch, Progress& progress);

}  // namespace cropmap::pipeline
