#pragma once

#include "pipeline/job.h"

namespace cropmap::pipeline {

/// `scale` turns a raster's stored numbers into the model's values, for programs that read no scale tags. By default
/// it suits what `prepare` writes.
Report export_model(const std::filesystem::path& path, std::optional<double> scale, const OutputOptions& output);

}  // namespace cropmap::pipeline
