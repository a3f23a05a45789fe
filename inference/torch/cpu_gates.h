#pragma once

#include <ATen/core/Tensor.h>

// Gates on float32 maps on a processor, with gradients that take one pass over the map where LibTorch's take several.
namespace cropmap::inference {

/// op::Scale, for `factors` of one pixel or of one channel.
at::Tensor scale_on_cpu(const at::Tensor& x, const at::Tensor& factors);
at::Tensor mean_times_max_on_cpu(const at::Tensor& x);

}  // namespace cropmap::inference
