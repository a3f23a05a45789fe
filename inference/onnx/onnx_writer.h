#pragma once

#include "inference/model.h"

namespace cropmap::inference {

std::string serialise_as_onnx(const Model& model, bool fixed_size, const std::map<std::string, std::string>& metadata);

}  // namespace cropmap::inference
