#pragma once

#include "pipeline/job.h"

namespace cropmap::pipeline {

struct ExportOptions {
  std::filesystem::path model;
  /// The only size of tile that the file takes; no value for any.
  std::optional<int> tile_size;
  /// From a raster's stored numbers to the model's values, for programs that read no scale tags. By default it suits
  /// what `prepare` writes.
  std::optional<double> scale;
  OutputOptions output;
};

Report export_model(const ExportOptions& options);

}  // namespace cropmap::pipeline
