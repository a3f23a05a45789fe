#include "pipeline/scores.h"

namespace cropmap::pipeline {

Report report_scores(const postprocess::ConfusionMatrix& matrix, const Legend& legend,
                     const postprocess::AveragePrecision* ranking) {
  using Matrix = postprocess::ConfusionMatrix;
  Report classes = Report::array();
  Report confusion = Report::array();
  for (int index = 0; index < matrix.classes(); ++index) {
    classes.push_back({{"class_value", legend[index].value},
                       {"class_name", legend[index].name},
                       {"labelled_pixels", matrix.labelled_as(index)},
                       {"mapped_pixels", matrix.mapped_as(index)},
                       {"precision", or_null(matrix.precision(index))},
                       {"recall", or_null(matrix.recall(index))},
                       {"f1", or_null(matrix.f1(index))},
                       {"iou", or_null(matrix.iou(index))},
                       {"ap", ranking != nullptr ? or_null(ranking->of(index)) : Report()},
                       {"area_ratio", or_null(matrix.area_ratio(index))}});
    Report& row = confusion.emplace_back(Report::array());
    for (int mapped = 0; mapped < matrix.classes(); ++mapped) row.push_back(matrix.count(index, mapped));
  }
  return {{"overall_accuracy", matrix.overall_accuracy()},
          {"kappa", or_null(matrix.kappa())},
          {"mean_precision", matrix.mean(&Matrix::precision)},
          {"mean_recall", matrix.mean(&Matrix::recall)},
          {"mean_f1", matrix.mean(&Matrix::f1)},
          {"mean_iou", matrix.mean_iou()},
          {"mean_ap", ranking != nullptr ? or_null(ranking->mean()) : Report()},
          {"pixels", matrix.total()},
          {"classes", classes},
          {"confusion_matrix", confusion}};
}

}  // namespace cropmap::pipeline
