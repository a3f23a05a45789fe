#pragma once

#include <functional>

#include "core/block.h"
#include "inference/model.h"

namespace cropmap::inference {

/// Runs the tiles `read(0)` to `read(count - 1)`, which have the size of `tile`, and returns the input ranges of the
/// convolutions that gain from int8.
std::map<std::string, InputRange> calibrate(const Model& model, const Window& tile, std::size_t count,
                                            const std::function<Block(std::size_t)>& read);

}  // namespace cropmap::inference
