#pragma once

#include <vector>

#include "inference/cpu/kernel.h"
#include "inference/folding.h"
#include "inference/precision.h"

// The three ways to run a folded convolution. Its inputs are never concatenated as floats.
namespace cropmap::inference::cpu {

struct ConvolutionTask {
  /// Only the geometry, the activation and whether there is a residual count.
  op::Convolution shape;
  FoldedConvolution folded;
  std::vector<Extent> inputs;

  /// All inputs as one map.
  Extent joined() const {
    return {inputs.front().height, inputs.front().width, static_cast<std::size_t>(folded.kernel.shape[1]),
            inputs.front().count};
  }
  Extent output() const { return output_extent(shape, inputs.front()); }
};

Kernel compile_direct(const ConvolutionTask& task);

/// The side of the patches in which Winograd's method would compute it, 4 or 2; or 0 if that would not be faster.
int winograd_patch(const ConvolutionTask& task);
Kernel compile_winograd(const ConvolutionTask& task);

/// The faster of those two.
Kernel compile_float(const ConvolutionTask& task);

/// In bytes. A tile whose values leave `range` is computed in floats instead.
Kernel compile_int8(ConvolutionTask task, const InputRange& range);

}  // namespace cropmap::inference::cpu
