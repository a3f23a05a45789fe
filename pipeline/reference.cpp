#include "pipeline/reference.h"

#include "training/class_labels.h"

namespace cropmap::pipeline {

Reference open_reference(const ReferenceOptions& options, const SourceInfo& scene, Legend legend, Progress& progress) {
  const io::Labels labels = io::open_labels(options.path, scene, options.labels, legend, progress);
  if (legend.empty()) legend = training::legend_of(labels);
  std::optional<int> background;
  if (options.unlabelled == Unlabelled::background) background = ensure_background(legend);
  validate(legend, options.path);
  return {legend, training::class_labels(labels, legend, background, progress),
          background ? scene.grid.window() : labels.bounds};
}

Report report_scores(const postprocess::ConfusionMatrix& matrix, const Legend& legend) {
  Report classes = Report::array();
  Report confusion = Report::array();
  for (int index = 0; index < matrix.classes(); ++index) {
    classes.push_back({{"class_value", legend[index].value},
                       {"class_name", legend[index].name},
                       {"labelled_pixels", matrix.labelled_as(index)},
                       {"mapped_pixels", matrix.mapped_as(index)},
                       {"precision", or_null(matrix.precision(index))},
                       {"recall", or_null(matrix.recall(index))},
                       {"iou", or_null(matrix.iou(index))}});
    Report& row = confusion.emplace_back(Report::array());
    for (int mapped = 0; mapped < matrix.classes(); ++mapped) row.push_back(matrix.count(index, mapped));
  }
  return {{"overall_accuracy", matrix.overall_accuracy()},
          {"mean_iou", matrix.mean_iou()},
          {"pixels", matrix.total()},
          {"classes", classes},
          {"confusion_matrix", confusion}};
}

}  // namespace cropmap::pipeline
