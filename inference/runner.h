#pragma once

#include <memory>

#include "core/predictor.h"
#include "inference/device.h"
#include "inference/model.h"

namespace cropmap::inference {

/// The fastest runner there is on `device`, for tiles of the size of `tile`. On a CPU, fp16 is only imitated.
std::unique_ptr<Predictor> make_predictor(const Model& model, const Device& device, Precision precision,
                                          const Window& tile);

}  // namespace cropmap::inference
