#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <span>
#include <vector>

#include "inference/cpu/folding.h"
#include "inference/cpu/kernels.h"

namespace cropmap::inference::cpu {

/// A folded convolution for inputs of one size, on oneDNN. Inputs are never concatenated: each has its own slice of
/// the weights, and adds its share to the output. Any thread may run it, and it uses no other.
class Convolver {
 public:
  /// Of `shape`, only the geometry, the activation and whether there is a residual count.
  Convolver(const op::Convolution& shape, FoldedConvolution folded, std::span<const Extent> inputs);

  static Extent output_extent(const op::Convolution& shape, Extent input);

  /// With a residual, `out` must hold it. `scratch` grows as needed.
  void run(std::span<const float* const> inputs, float* out, std::vector<std::byte>& scratch) const;

 private:
  struct Part {
    dnnl::convolution_forward::primitive_desc description;
    dnnl::convolution_forward primitive;
    dnnl::memory weights;
    dnnl::memory bias;
  };

  std::vector<float> bias_;
  std::vector<Part> parts_;
};

}  // namespace cropmap::inference::cpu
