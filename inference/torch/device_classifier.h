#pragma once

#include <memory>

#include "inference/torch/device_runner.h"
#include "tiling/tile_classifier.h"
#include "tiling/tile_layout.h"

namespace cropmap::inference {

std::unique_ptr<tiling::TileClassifier> make_device_classifier(const Model& model, const Device& device,
                                                               Precision precision, const tiling::TileLayout& layout);

}  // namespace cropmap::inference
