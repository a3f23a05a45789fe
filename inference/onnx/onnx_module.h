#pragma once

#include <memory>

#include "core/predictor.h"
#include "inference/device.h"
#include "inference/model.h"
#include "inference/module.h"

namespace cropmap::inference {

struct OnnxModule {
  /// Throws an InputError unless it is a model from one float32 image to one.
  OnnxFile (*read)(const std::filesystem::path&);
  /// The bytes of a file that turns normalised tiles, of any number and size, into probabilities. With
  /// `fixed_size` it takes only the contract's.
  std::string (*serialise)(const Model&, bool fixed_size, const std::map<std::string, std::string>& metadata);
  /// For a model that was read from ONNX. Throws an InputError if it does not run on tiles of that size.
  std::unique_ptr<Predictor> (*make_predictor)(const Model&, const Device&, const Window& tile);
};

inline const OnnxModule& onnx_module() { return load_module<OnnxModule>("onnx"); }

}  // namespace cropmap::inference
