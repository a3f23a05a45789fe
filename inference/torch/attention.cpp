#include "inference/torch/attention.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

namespace cropmap::inference {

at::Tensor attend(const op::AttentionMix& op, const at::Tensor& x, const TorchNetwork& network) {
  const std::int64_t channels = x.size(1) / 3;
  const auto cast = [&](const at::Tensor& tensor) { return tensor.to(x.scalar_type()); };
  constexpr std::int64_t kHeads = op::AttentionMix::kHeads;
  const std::int64_t batch = x.size(0);
  const std::int64_t width = channels / kHeads;
  const TorchNetwork::Blocks& blocks = network.blocks(op.name);
  const auto parameter = [&](const std::string& name) { return cast(network.parameter(name)); };
  const at::Tensor heads = x.permute({0, 2, 3, 1}).reshape({batch, -1, 3 * kHeads, width});
  const auto as_map = [&](const at::Tensor& part) {
    return part.reshape({batch, op.side, op.side, -1}).permute({0, 3, 1, 2});
  };

  const std::int64_t count = blocks.mask.size(0);
  const auto in_blocks = [&](const at::Tensor& part, const at::Tensor& pixels) {
    return (count == 1 ? part : part.index_select(1, pixels))
        .reshape({batch * count, -1, kHeads, width})
        .transpose(1, 2);
  };
  const std::vector<at::Tensor> parts = heads.chunk(3, 2);
  const at::Tensor keys = parts[1] - cast(blocks.positions).mm(parameter(op.position()).t()).unsqueeze(1);
  const at::Tensor mask = cast(blocks.mask).unsqueeze(1);
  const at::Tensor attended = at::scaled_dot_product_attention(
                                  in_blocks(parts[0], blocks.queries), in_blocks(keys, blocks.keys),
                                  in_blocks(parts[2], blocks.keys), count == 1 ? mask : mask.repeat({batch, 1, 1, 1}))
                                  .transpose(1, 2)
                                  .reshape({batch, -1, channels});

  const at::Tensor shifts = as_map(heads.transpose(2, 3).matmul(parameter(op.shifts()).t()));
  const at::Tensor filters = parameter(op.filters()) * parameter(op.convolution_share());
  return at::conv2d(shifts, filters, {}, 1, 1, 1, width) +
         as_map(count == 1 ? attended : attended.index_select(1, blocks.places)) * parameter(op.attention_share());
}

at::Tensor attend(const op::WindowAttention& op, const at::Tensor& x, const TorchNetwork& network) {
  const std::int64_t channels = x.size(1) / 3;
  const auto cast = [&](const at::Tensor& tensor) { return tensor.to(x.scalar_type()); };
  constexpr std::int64_t kPixels = op::WindowAttention::kPixels;
  constexpr std::int64_t kWidth = op::WindowAttention::kHeadWidth;
  const TorchNetwork::Blocks& windows = network.blocks(op.name);
  const std::int64_t batch = x.size(0);
  const std::int64_t heads = channels / kWidth;
  // A head of each window is taken for a head of its own, so that one mask serves the whole batch.
  const std::vector<at::Tensor> parts = x.permute({0, 2, 3, 1})
                                            .flatten(1, 2)
                                            .index_select(1, windows.queries)
                                            .view({batch, -1, kPixels, 3, heads, kWidth})
                                            .permute({3, 0, 1, 4, 2, 5})
                                            .flatten(2, 3)
                                            .unbind();
  const at::Tensor biases =
      network.parameter(op.bias_table()).t().index_select(1, windows.keys).view({heads, kPixels, kPixels});
  const at::Tensor scores =
      parts[0].matmul(parts[1].transpose(2, 3)) / std::sqrt(kWidth) + cast(biases + windows.mask).flatten(0, 1);
  return scores.softmax(3)
      .matmul(parts[2])
      .unflatten(1, {-1, heads})
      .transpose(2, 3)
      .reshape({batch, -1, channels})
      .index_select(1, windows.places)
      .view({batch, op.side, op.side, -1})
      .permute({0, 3, 1, 2});
}

}  // namespace cropmap::inference
