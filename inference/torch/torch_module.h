#pragma once

#include <memory>

#include "core/predictor.h"
#include "inference/device.h"
#include "inference/inspector.h"
#include "inference/model.h"
#include "inference/module.h"
#include "tiling/tile_classifier.h"
#include "tiling/tile_layout.h"

namespace cropmap::inference {

/// The runners for CUDA. They run on the CPU too, which is how the tests reach them.
struct TorchModule {
  /// No value if LibTorch was built without CUDA.
  std::optional<int> (*gpu_count)();
  std::unique_ptr<Predictor> (*make_predictor)(const Model&, const Device&, Precision);
  /// Normalises, predicts, blends and decides on the device.
  std::unique_ptr<tiling::TileClassifier> (*make_classifier)(const Model&, const Device&, Precision,
                                                             const tiling::TileLayout&);
  Inspector (*make_inspector)(const Model&, const Device&);
};

inline const TorchModule& torch_module() { return load_module<TorchModule>("torch"); }

}  // namespace cropmap::inference
