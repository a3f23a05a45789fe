#pragma once

#include "inference/cpu/cpu_predictor.h"
#include "inference/torch/torch_predictor.h"

namespace cropmap::inference {

/// The fastest runner there is on `device`, for tiles of the size of `tile`.
inline std::unique_ptr<Predictor> make_predictor(const Model& model, const Device& device, const Window& tile) {
  return device.cuda_index ? make_torch_predictor(model, device) : make_cpu_predictor(model, tile.width, tile.height);
}

}  // namespace cropmap::inference
