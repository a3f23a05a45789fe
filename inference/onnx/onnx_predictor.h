#pragma once

#include <memory>

#include "core/predictor.h"
#include "inference/device.h"
#include "inference/model.h"

namespace cropmap::inference {

std::unique_ptr<Predictor> make_onnx_predictor(const Model& model, const Device& device, const Window& tile);

}  // namespace cropmap::inference
