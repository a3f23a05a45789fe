#pragma once

#include <hwy/aligned_allocator.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <span>
#include <vector>

#include "inference/cpu/extent.h"
#include "inference/graph.h"

namespace cropmap::inference::cpu {

using Scratch = hwy::AlignedVector<std::uint8_t>;

Extent output_extent(const op::Convolution& shape, Extent input);

/// Whether the processor multiplies and adds bytes in one instruction (VNNI or AMX).
bool has_byte_products();

/// One oneDNN convolution with its packed weights. Any thread may run it, and it uses no other.
class DirectConvolution {
 public:
  struct Filters {
    /// Floats; or signed bytes if there are `scales`, and then the input is unsigned bytes.
    const void* values = nullptr;
    /// In values, between groups, outputs, inputs, rows and columns.
    std::array<std::int64_t, 5> strides{};
    int groups = 1;
    std::vector<float> bias{};
    /// What a unit of each output's sum is worth.
    std::vector<float> scales{};
  };

  /// Of `shape`, only the geometry, the activation and whether there is a residual count.
  DirectConvolution(const op::Convolution& shape, Extent input, Filters filters);

  /// With a residual, `out` must hold it. `scratch` grows as needed.
  void run(const void* input, float* out, Scratch& scratch) const;

 private:
  dnnl::convolution_forward::primitive_desc description_;
  dnnl::convolution_forward primitive_;
  std::unordered_map<int, dnnl::memory> constants_;
};

}  // namespace cropmap::inference::cpu
