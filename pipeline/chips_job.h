#pragma once

#include "pipeline/learning/gatherer.h"

namespace cropmap::pipeline {

struct ChipsOptions {
  /// As `list_data` takes them.
  std::vector<std::string> scenes;
  std::vector<std::string> labels;
  GatherOptions gathering;
  int size = 0;
  int stride = 0;
  /// A chip is kept if more than this share of it is of classes other than the background.
  double least_target = 0;
  /// Of train, val and perhaps test.
  std::vector<double> shares;
  std::uint64_t seed = 0;
  /// Its path is a folder.
  OutputOptions output;
};

/// Writes a data set of georeferenced tiles and masks.
Report write_chips(const ChipsOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
