#include "pipeline/reference.h"

#include "training/class_labels.h"

namespace cropmap::pipeline {

Reference open_reference(const ReferenceOptions& options, const SourceInfo& scene, Legend legend, Progress& progress) {
  const io::Labels labels = io::open_labels(options.path, scene, options.labels, legend, progress);
  if (legend.empty()) legend = training::legend_of({labels});
  std::optional<int> background;
  if (options.unlabelled == Unlabelled::background) background = ensure_background(legend);
  validate(legend, options.path);
  return {legend, training::class_labels(labels, legend, background, progress),
          background ? scene.grid.window() : labels.bounds};
}

}  // namespace cropmap::pipeline
