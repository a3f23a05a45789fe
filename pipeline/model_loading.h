#pragma once

#include <filesystem>

#include "inference/model.h"
#include "inference/onnx/onnx_contract.h"

namespace cropmap::pipeline {

/// A model file, and for ONNX what the user says of it.
struct ModelFile {
  std::filesystem::path path;
  /// If empty, NAME.contract.json beside NAME.onnx is read where there is one.
  std::filesystem::path side_file{};
  inference::Declaration declared{};

  /// The model and the side file that is read.
  std::vector<std::filesystem::path> files() const;
};

inference::Model open_model(const ModelFile& file);

/// Names in order, or a single CSV file that holds a legend.
Legend declared_legend(const std::vector<std::string>& names);
std::vector<Band> declared_bands(const std::vector<std::string>& names);

}  // namespace cropmap::pipeline
