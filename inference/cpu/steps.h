#pragma once

#include <optional>
#include <vector>

#include "inference/cpu/cpu_predictor.h"
#include "inference/cpu/kernel.h"

namespace cropmap::inference::cpu {

/// One node, for inputs of one size.
struct Step {
  Extent extent;
  /// Folds and packs the weights, which is slow enough to do for many steps at once.
  std::function<Kernel()> compile;
  /// Which of the node's reads the output may overwrite.
  std::optional<std::size_t> in_place{};
};

/// `reads` are the extents of what the node reads. `node` and `model` must last until the step is compiled.
/// If nothing reads the node, its output may get spare channels.
Step make_step(const Node& node, const std::vector<Extent>& reads, bool is_read, const Model& model,
               Arithmetic arithmetic);

}  // namespace cropmap::inference::cpu
