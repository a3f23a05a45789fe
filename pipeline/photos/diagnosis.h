#pragma once

#include "core/table.h"
#include "pipeline/photos/photo_model.h"
#include "pipeline/report/photo_pages.h"
#include "postprocess/photos/leaves.h"

// A finding in the words and numbers that `predict` gives.
namespace cropmap::pipeline {

struct Diagnosis {
  /// Without pictures.
  Card card;
  /// In the columns that follow `file` and `class`.
  TableRow cells{};
  /// Rows of leaves.csv.
  std::vector<TableRow> leaves{};
};

std::vector<Column> class_columns();
/// `unsure_below` is a probability.
Diagnosis diagnose_class(const std::string& file, const Finding& finding, const Legend& legend, double unsure_below);

std::vector<Column> mask_columns(const Legend& legend);
std::vector<Column> leaf_columns();
Diagnosis diagnose_mask(const std::string& file, const Finding& finding, const Legend& legend,
                        const postprocess::LeafClasses& classes);

/// Such as "rust, 93%".
std::string chance_text(const Finding& finding, int index, const Legend& legend);

}  // namespace cropmap::pipeline
