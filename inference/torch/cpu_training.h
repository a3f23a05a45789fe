#pragma once

#include <ATen/core/Tensor.h>

#include "inference/graph.h"

// Faster forms, with gradients, of what takes most of a training step on a processor. They compute the same as
// LibTorch's own.
namespace cropmap::inference {

constexpr double kNormMomentum = 0.1;

struct NormTensors {
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor running_mean;
  at::Tensor running_variance;
};

/// A batch norm in training, the sum with `residual` if that is defined, and a ReLU up to `ceiling`: two passes over a
/// float32 map each way, in place of five.
at::Tensor norm_and_relu(const at::Tensor& x, const NormTensors& norm, const at::Tensor& residual, float ceiling);

/// A small chip shrinks to maps of one to four pixels, for which oneDNN has no good kernels. This puts them in shapes
/// for which it has.
at::Tensor convolve_on_cpu(const at::Tensor& x, const at::Tensor& kernel, const at::Tensor& bias,
                           const op::Convolution& op);

}  // namespace cropmap::inference
