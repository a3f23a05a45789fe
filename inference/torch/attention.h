#pragma once

#include "inference/torch/torch_network.h"

// The LibTorch forms of attention. `x` holds queries, keys and values.
namespace cropmap::inference {

at::Tensor attend(const op::AttentionMix& op, const at::Tensor& x, const TorchNetwork& network);
at::Tensor attend(const op::WindowAttention& op, const at::Tensor& x, const TorchNetwork& network);

}  // namespace cropmap::inference
