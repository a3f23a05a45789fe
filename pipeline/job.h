#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace cropmap::pipeline {

/// What a job tells of its work. `--json` prints it as it is.
using Report = nlohmann::ordered_json;

template <typename T>
Report or_null(const std::optional<T>& value) {
  return value ? Report(*value) : Report();
}

struct OutputOptions {
  std::filesystem::path path;
  bool overwrite = false;
  /// KEY=VALUE, for GDAL's raster writers.
  std::vector<std::string> creation_options;
};

}  // namespace cropmap::pipeline
