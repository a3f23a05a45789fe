#pragma once

#include <ATen/core/Tensor.h>

#include "inference/operations.h"

// The LibTorch forms of the operations that need nothing but their operands.
namespace cropmap::inference {

/// Keeps the dimensions.
at::Tensor mean_over(const at::Tensor& x, at::IntArrayRef dimensions);

at::Tensor applied(const op::Softmax& op, const at::Tensor& x);
at::Tensor applied(const op::Spread& op, const at::Tensor& x);
at::Tensor applied(const op::MergePatches& op, const at::Tensor& x);
at::Tensor applied(const op::MeanTimesMax& op, const at::Tensor& x);
at::Tensor applied(const op::Reconstruct& op, const at::Tensor& x);
at::Tensor applied(const op::Silu& op, const at::Tensor& x);
at::Tensor applied(const op::Splines& op, const at::Tensor& x);
at::Tensor applied(const op::StripFactors& op, const at::Tensor& x);

}  // namespace cropmap::inference
