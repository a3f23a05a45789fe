#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "inference/cpu/kernels.h"
#include "inference/graph.h"

namespace cropmap::inference::cpu {

/// The memory that one step works on.
struct Operands {
  /// In the order of Node::reads.
  std::span<const float* const> in;
  float* out;
  float* temporary;
  std::vector<std::byte>& scratch;
};

using Kernel = std::function<void(const Operands&)>;

/// One node, for inputs of one size.
struct Step {
  Extent extent;
  /// Folds and packs the weights, which is slow enough to do for many steps at once.
  std::function<Kernel()> compile;
  /// Which of the node's reads the output may overwrite.
  std::optional<std::size_t> in_place{};
  /// The floats it needs in Operands::temporary.
  std::size_t temporary_size = 0;
};

/// `reads` are the extents of what the node reads. `node` and `weights` must last until the step is compiled.
Step make_step(const Node& node, const std::vector<Extent>& reads, const Weights& weights);

}  // namespace cropmap::inference::cpu
