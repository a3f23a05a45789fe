#include "pipeline/learning/distillation.h"

#include "core/error.h"
#include "pipeline/conform.h"

namespace cropmap::pipeline {

void require_same_classes(const Legend& student, const inference::Model& teacher, const std::filesystem::path& path) {
  const auto classes_in = [](const Legend& legend) {
    std::vector<std::string> names;
    for (const MapClass& entry : legend) names.push_back(std::format("{} {}", entry.value, label_key(entry.name)));
    return names;
  };
  if (classes_in(student) == classes_in(teacher.contract.legend)) return;
  throw InputError("The teacher {} has the classes {}, and this training has {}. They must be the same.", path,
                   listed(classes_in(teacher.contract.legend)), listed(classes_in(student)));
}

std::vector<training::SharedScene> share_scenes(const Scene& scene, const SceneOptions& options,
                                                const std::vector<std::string>& imagery,
                                                const inference::Contract& teacher, const inference::Contract& student,
                                                bool allow_mismatch, Progress& progress) {
  const auto shared = [&](const Scene& one) -> training::SharedScene {
    return {network_input(one, teacher, allow_mismatch, progress),
            network_input(one, student, allow_mismatch, progress), nullptr};
  };
  std::vector scenes{shared(scene)};
  for (const std::string& path : imagery) {
    SceneOptions other = as_the_model_wants(options.for_another(path), student);
    other.clip.clear();
    scenes.push_back(shared(open_scene(other, progress)));
  }
  return scenes;
}

}  // namespace cropmap::pipeline
