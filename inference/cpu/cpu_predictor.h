#pragma once

#include <memory>

#include "core/predictor.h"
#include "inference/model.h"

namespace cropmap::inference {

/// Runs tiles of one size on oneDNN and cropmap's own kernels, each tile wholly on the thread that asks for it.
std::unique_ptr<Predictor> make_cpu_predictor(const Model& model, int tile_width, int tile_height);

}  // namespace cropmap::inference
