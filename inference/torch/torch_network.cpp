#include "inference/torch/torch_network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv1d.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include <utility>

namespace cropmap::inference {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// A sum and a division: the gradient of mean() would be a full map, of a layout that slows all that follows.
at::Tensor mean_over(const at::Tensor& x, at::IntArrayRef dimensions) {
  const at::Tensor sum = x.sum(dimensions, true);
  return sum * (static_cast<double>(sum.numel()) / static_cast<double>(x.numel()));
}

/// The LibTorch form of each operation.
struct Runner {
  const TorchNetwork& network;
  const std::vector<at::Tensor>& values;
  const Node& node;
  bool training;

  const at::Tensor& input(std::size_t index = 0) const { return values[node.inputs[index].node]; }
  at::Tensor cast(const at::Tensor& parameter) const { return parameter.to(input().scalar_type()); }
  const at::Tensor& weight(const std::string& name) const { return network.parameter(name + ".weight"); }

  at::Tensor normalised(const at::Tensor& x, const std::string& norm) const {
    constexpr double kMomentum = 0.1;
    return at::batch_norm(x, weight(norm), network.parameter(norm + ".bias"), network.parameter(norm + ".running_mean"),
                          network.parameter(norm + ".running_var"), training, kMomentum, kNormEpsilon, true);
  }

  at::Tensor operator()(const op::Input& /*op*/) const { return values.front(); }

  at::Tensor operator()(const op::Convolution& op) const {
    std::vector<at::Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value value : node.inputs) inputs.push_back(values[value.node]);
    at::Tensor kernel = weight(op.name);
    if (!op.inner.empty()) kernel = kernel.flatten(1).mm(weight(op.inner).flatten(1)).view({op.outputs, -1, 1, 1});
    const at::Tensor bias = op.bias ? cast(network.parameter(op.name + ".bias")) : at::Tensor();
    at::Tensor x = at::conv2d(inputs.size() == 1 ? input() : at::cat(inputs, 1), cast(kernel), bias, op.stride,
                              op.padding(), op.dilation);
    if (!op.norm.empty()) x = normalised(x, op.norm);
    if (op.residual) x.add_(values[op.residual->node]);
    if (op.activation == Activation::relu) return x.relu_();
    if (op.activation == Activation::sigmoid) return x.sigmoid_();
    return op.activation == Activation::hardswish ? at::hardswish(x) : x;
  }

  at::Tensor operator()(const op::UpConvolution& op) const {
    return normalised(at::conv_transpose2d(input(), cast(weight(op.name)), {}, 2), op.norm).relu_();
  }

  at::Tensor operator()(const op::MaxPool& /*op*/) const { return at::max_pool2d(input(), 3, 2, 1); }

  at::Tensor operator()(const op::Upsample& /*op*/) const {
    const at::Tensor doubled = at::upsample_bilinear2d(input(), {2 * input().size(2), 2 * input().size(3)}, false);
    return node.inputs.size() == 1 ? doubled : doubled.add_(input(1));
  }

  at::Tensor operator()(const op::Mean& /*op*/) const { return mean_over(input(), {2, 3}); }

  at::Tensor operator()(const op::Scale& /*op*/) const { return input() * input(1); }

  at::Tensor operator()(const op::StripPool& /*op*/) const {
    return at::cat({mean_over(input(), 3), mean_over(input(), 2).transpose(2, 3)}, 2).contiguous(kChannelsLast);
  }

  at::Tensor operator()(const op::StripScale& /*op*/) const {
    const std::int64_t height = input().size(2);
    return input() * input(1).slice(2, 0, height) * input(2).slice(2, height).transpose(2, 3);
  }

  at::Tensor operator()(const op::DoubleSoftmax& /*op*/) const {
    const at::Tensor pixels = input().permute({0, 2, 3, 1});
    const at::Tensor shares = pixels.flatten(1, 2).softmax(1);
    return (shares * (shares.sum(2, true) + op::DoubleSoftmax::kEpsilon).reciprocal())
        .view(pixels.sizes())
        .permute({0, 3, 1, 2});
  }

  at::Tensor operator()(const op::PyramidPool& op) const {
    std::vector<at::Tensor> quarters = input().chunk(4, 1);
    for (int quarter = 0; quarter < op::PyramidPool::kFiltered; ++quarter) {
      quarters[quarter] = at::conv2d(quarters[quarter], cast(network.parameter(op.filter(quarter))), {}, 1,
                                     op::PyramidPool::kernel(quarter) / 2, 1, node.channels / 4);
    }
    return mean_over(normalised(at::cat(quarters, 1).contiguous(kChannelsLast).relu_(), op.norm()), {2, 3});
  }

  at::Tensor operator()(const op::ChannelMix& op) const {
    const at::Tensor kernel = cast(weight(op.name));
    return at::conv1d(input().reshape({-1, 1, node.channels}), kernel, {}, 1, kernel.size(2) / 2)
        .sigmoid_()
        .view(input().sizes());
  }
};

}  // namespace

TorchNetwork::TorchNetwork(Graph graph, const Weights& weights, const Device& device)
    : graph_(std::move(graph)), last_readers_(graph_.last_readers()), device_(device.name()) {
  for (const Parameter& parameter : graph_.parameters()) {
    const at::Tensor tensor = at::empty(parameter.shape, at::kFloat);
    std::ranges::copy(weights.at(parameter.name).values, tensor.data_ptr<float>());
    const auto layout = tensor.dim() == 4 ? kChannelsLast : at::MemoryFormat::Contiguous;
    parameters_[parameter.name] = tensor.to(device_).contiguous(layout);
  }
}

at::Tensor TorchNetwork::forward(const at::Tensor& batch, bool training) const {
  std::vector<at::Tensor> values(graph_.nodes().size());
  values.front() = batch;
  for (int index = 0; std::cmp_less(index, values.size()); ++index) {
    const Node& node = graph_.nodes()[index];
    values[index] = std::visit(Runner{*this, values, node, training}, node.operation);
    for (const Value value : node.reads()) {
      if (last_readers_[value.node] == index) values[value.node].reset();
    }
  }
  return values.back();
}

at::Tensor TorchNetwork::batch_of(std::span<const Block> blocks) const {
  const Block& first = blocks.front();
  const at::Tensor batch =
      at::empty({std::ssize(blocks), first.bands, first.window.height, first.window.width}, at::kFloat);
  auto* next = batch.data_ptr<float>();
  for (const Block& block : blocks) next = std::ranges::copy(block.values, next).out;
  return batch.to(device_).contiguous(kChannelsLast);
}

Weights TorchNetwork::weights() const {
  Weights weights;
  for (const auto& [name, parameter] : parameters_) {
    const at::Tensor plain = parameter.detach().cpu().contiguous();
    const auto* values = plain.const_data_ptr<float>();
    weights[name] = {plain.sizes().vec(), {values, values + plain.numel()}};
  }
  return weights;
}

}  // namespace cropmap::inference
