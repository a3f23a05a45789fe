#pragma once

#include <memory>

#include "core/predictor.h"
#include "inference/device.h"
#include "inference/model.h"

namespace cropmap::inference {

/// Runs batches of tiles through LibTorch, one batch at a time. This is the runner for CUDA.
std::unique_ptr<Predictor> make_torch_predictor(const Model& model, const Device& device);

}  // namespace cropmap::inference
