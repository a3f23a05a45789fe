#include "inference/torch/torch_network.h"

#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv1d.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/hardtanh.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <utility>

#include "inference/attention_blocks.h"
#include "inference/folding.h"
#include "inference/torch/attention.h"
#include "inference/torch/cpu_gates.h"
#include "inference/torch/cpu_training.h"
#include "inference/torch/operations.h"
#include "inference/windows.h"

namespace cropmap::inference {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// `x` is overwritten.
at::Tensor finished(const at::Tensor& x, const at::Tensor& residual, Activation activation) {
  if (residual.defined()) x.add_(residual);
  if (activation == Activation::relu) return x.relu_();
  if (activation == Activation::sigmoid) return x.sigmoid_();
  if (activation == Activation::relu6) return at::hardtanh(x, 0, 6);
  if (activation == Activation::gelu) return at::gelu(x);
  return activation == Activation::hardswish ? at::hardswish(x) : x;
}

at::Tensor convolve_folded(const at::Tensor& x, const TorchNetwork::Folded& folded, const op::Convolution& op,
                           const at::Tensor& residual) {
  const auto& [kernel, bias] = folded;
  const std::array<std::int64_t, 2> stride{op.stride, op.stride};
  const std::array<std::int64_t, 2> padding{op.padding(), op.padding()};
  const std::array<std::int64_t, 2> dilation{op.dilation, op.dilation};
  // cuDNN does it all in one pass, for the channel counts that tensor cores take.
  const bool fuses = x.is_cuda() && at::detail::getCUDAHooks().compiledWithCuDNN() &&
                     op.activation == Activation::relu && op.dilation == 1 && kernel.size(0) % 8 == 0 &&
                     kernel.size(1) % 8 == 0;
  if (!fuses)
    return finished(at::conv2d(x, kernel, bias, stride, padding, dilation, op.groups()), residual, op.activation);
  // The form without an addend adds zero times uninitialised memory, which may hold a NaN.
  const at::Tensor addend =
      residual.defined()
          ? residual
          : at::empty({x.size(0), kernel.size(0), op.output_length(x.size(2)), op.output_length(x.size(3))},
                      x.options(), kChannelsLast)
                .zero_();
  return at::cudnn_convolution_add_relu(x, kernel, addend, 1, bias, stride, padding, dilation, 1);
}

/// The LibTorch form of each operation.
struct Runner {
  const TorchNetwork& network;
  const std::vector<at::Tensor>& values;
  const Node& node;
  bool training;
  bool priming;

  const at::Tensor& input(std::size_t index = 0) const { return values[node.inputs[index].node]; }
  at::Tensor cast(const at::Tensor& parameter) const { return parameter.to(input().scalar_type()); }
  const at::Tensor& weight(const std::string& name) const { return network.parameter(name + ".weight"); }

  bool has_own_kernels(const at::Tensor& x) const { return training && x.is_cpu() && x.scalar_type() == at::kFloat; }

  NormTensors norm_called(const std::string& name) const {
    return {weight(name), network.parameter(name + ".bias"), network.parameter(name + ".running_mean"),
            network.parameter(name + ".running_var")};
  }

  at::Tensor normalised(const at::Tensor& x, const std::string& name) const {
    const NormTensors norm = norm_called(name);
    return at::batch_norm(x, norm.weight, norm.bias, norm.running_mean, norm.running_variance, training, kNormMomentum,
                          kNormEpsilon, true);
  }

  at::Tensor normalised_and_finished(const at::Tensor& x, const std::string& norm, const at::Tensor& residual,
                                     Activation activation) const {
    if (norm.empty()) return finished(x, residual, activation);
    const bool clips = activation == Activation::relu || activation == Activation::relu6;
    return has_own_kernels(x) && clips
               ? norm_and_relu(x, norm_called(norm), residual, activation == Activation::relu6 ? 6 : INFINITY)
               : finished(normalised(x, norm), residual, activation);
  }

  at::Tensor all_inputs() const {
    std::vector<at::Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value value : node.inputs) inputs.push_back(values[value.node]);
    return inputs.size() == 1 ? input() : at::cat(inputs, 1);
  }

  void make_transparent(const at::Tensor& x, const std::string& name) const {
    const NormTensors norm = norm_called(name);
    const at::Tensor exact = x.to(at::kFloat);
    norm.bias.copy_(norm.running_mean.copy_(exact.mean({0, 2, 3})));
    norm.weight.copy_((norm.running_variance.copy_(exact.var({0, 2, 3}, false)) + kNormEpsilon).sqrt());
  }

  at::Tensor operator()(const auto& op) const { return applied(op, input()); }

  at::Tensor operator()(const op::Input& /*op*/) const { return values.front(); }

  at::Tensor operator()(const op::Convolution& op) const {
    const at::Tensor joined = all_inputs();
    const at::Tensor residual = op.residual ? values[op.residual->node] : at::Tensor();
    if (const auto* folded = network.folded(op.name)) return convolve_folded(joined, *folded, op, residual);

    at::Tensor kernel = weight(op.name);
    if (!op.inner.empty()) kernel = kernel.flatten(1).mm(weight(op.inner).flatten(1)).view({op.outputs, -1, 1, 1});
    at::Tensor bias = op.bias ? network.parameter(op.name + ".bias") : at::Tensor();
    if (!op.gain.empty()) {
      kernel = kernel * network.parameter(op.gain).view({-1, 1, 1, 1});
      bias = bias * network.parameter(op.gain);
    }
    if (op.bias) bias = cast(bias);
    const at::Tensor x =
        joined.is_cpu() ? convolve_on_cpu(joined, cast(kernel), bias, op)
                        : at::conv2d(joined, cast(kernel), bias, op.stride, op.padding(), op.dilation, op.groups());
    if (priming && op.starts_transparent) make_transparent(x, op.norm);
    return normalised_and_finished(x, op.norm, residual, op.activation);
  }

  at::Tensor operator()(const op::Add& /*op*/) const { return input() + input(1); }

  at::Tensor operator()(const op::Concatenate& /*op*/) const { return all_inputs(); }

  at::Tensor operator()(const op::Slice& op) const {
    return input().narrow(1, op.first, node.channels).contiguous(kChannelsLast);
  }

  at::Tensor operator()(const op::LayerNorm& op) const {
    return at::layer_norm(input().permute({0, 2, 3, 1}), node.channels, cast(weight(op.name)),
                          cast(network.parameter(op.name + ".bias")), op.epsilon)
        .permute({0, 3, 1, 2});
  }

  at::Tensor operator()(const op::WindowAttention& op) const { return attend(op, input(), network); }

  at::Tensor operator()(const op::UpConvolution& op) const {
    const auto* folded = network.folded(op.name);
    if (folded == nullptr)
      return normalised_and_finished(at::conv_transpose2d(input(), cast(weight(op.name)), {}, 2), op.norm, {},
                                     Activation::relu);
    const at::Tensor grouped = convolve_folded(input(), *folded, {.name = {}, .activation = Activation::relu}, {});
    // Batch, row, upper or lower, column, and the channels of two pixels.
    const at::Tensor pairs = grouped.permute({0, 2, 3, 1}).unflatten(3, {2, -1}).transpose(2, 3);
    return pairs.reshape({-1, 2 * input().size(2), 2 * input().size(3), node.channels}).permute({0, 3, 1, 2});
  }

  at::Tensor operator()(const op::MaxPool& /*op*/) const { return at::max_pool2d(input(), 3, 2, 1); }

  at::Tensor operator()(const op::Upsample& /*op*/) const {
    const at::Tensor doubled = at::upsample_bilinear2d(input(), {2 * input().size(2), 2 * input().size(3)}, false);
    return node.inputs.size() == 1 ? doubled : doubled.add_(input(1));
  }

  at::Tensor operator()(const op::Mean& /*op*/) const { return mean_over(input(), {2, 3}); }

  at::Tensor operator()(const op::Scale& /*op*/) const {
    return has_own_kernels(input()) ? scale_on_cpu(input(), input(1)) : input() * input(1);
  }

  at::Tensor operator()(const op::MeanTimesMax& op) const {
    return has_own_kernels(input()) ? mean_times_max_on_cpu(input()) : applied(op, input());
  }

  at::Tensor operator()(const op::StripPool& /*op*/) const {
    return at::cat({mean_over(input(), 3), mean_over(input(), 2).transpose(2, 3)}, 2).contiguous(kChannelsLast);
  }

  at::Tensor operator()(const op::StripScale& /*op*/) const {
    const std::int64_t height = input().size(2);
    return input() * input(1).slice(2, 0, height) * input(2).slice(2, height).transpose(2, 3);
  }

  at::Tensor operator()(const op::DoubleSoftmax& /*op*/) const {
    const at::Tensor pixels = input().permute({0, 2, 3, 1});
    // A pixel's share of a large map is too small for half precision.
    const at::ScalarType type = pixels.scalar_type();
    const at::Tensor shares = pixels.flatten(1, 2).softmax(1, type == at::kHalf ? at::kFloat : type);
    return (shares * (shares.sum(2, true) + op::DoubleSoftmax::kEpsilon).reciprocal())
        .to(type)
        .view(pixels.sizes())
        .permute({0, 3, 1, 2});
  }

  at::Tensor operator()(const op::PyramidPool& op) const {
    std::vector<at::Tensor> quarters = input().chunk(4, 1);
    for (int quarter = 0; quarter < op::PyramidPool::kFiltered; ++quarter) {
      quarters[quarter] = at::conv2d(quarters[quarter], cast(network.parameter(op.filter(quarter))), {}, 1,
                                     op::PyramidPool::kernel(quarter) / 2, 1, node.channels / 4);
    }
    const at::Tensor filtered = at::cat(quarters, 1).contiguous(kChannelsLast).relu_();
    return training ? mean_over(normalised(filtered, op.norm()), {2, 3})
                    : normalised(mean_over(filtered, {2, 3}), op.norm());
  }

  at::Tensor operator()(const op::ChannelMix& op) const {
    const at::Tensor kernel = cast(weight(op.name));
    return at::conv1d(input().reshape({-1, 1, node.channels}), kernel, {}, 1, kernel.size(2) / 2)
        .sigmoid_()
        .view(input().sizes());
  }

  at::Tensor operator()(const op::AttentionMix& op) const { return attend(op, input(), network); }
};

}  // namespace

TorchNetwork::TorchNetwork(Graph graph, const Weights& weights, const Device& device)
    : graph_(std::move(graph)), last_readers_(graph_.last_readers()), device_(device.name()) {
  for (const Parameter& parameter : graph_.parameters()) {
    parameters_[parameter.name] = tensor_of(weights.at(parameter.name), device_);
  }
  for (const Node& node : graph_.nodes()) {
    if (const auto* attention = std::get_if<op::WindowAttention>(&node.operation)) {
      const Windows windows = windows_of(*attention);
      blocks_[attention->name] = {at::tensor(windows.pixels).to(device_),
                                  at::tensor(windows.offsets).to(device_),
                                  at::tensor(windows.places).to(device_),
                                  tensor_of(windows.mask, device_).contiguous(),
                                  {}};
    }
    const auto* mix = std::get_if<op::AttentionMix>(&node.operation);
    if (mix == nullptr) continue;
    const AttentionBlocks blocks = attention_blocks(mix->side, op::AttentionMix::kReach);
    blocks_[mix->name] = {at::tensor(blocks.queries).to(device_), at::tensor(blocks.keys).to(device_),
                          at::tensor(blocks.places).to(device_), tensor_of(blocks.mask, device_),
                          tensor_of(pixel_positions(mix->side), device_)};
  }
}

void TorchNetwork::fold(const Weights& weights, at::ScalarType type) {
  const auto add = [&](const auto* op) {
    if (op == nullptr) return;
    const auto [kernel, bias] = inference::fold(weights, *op);
    folded_[op->name] = {tensor_of(kernel, device_).to(type), tensor_of({{std::ssize(bias)}, bias}, device_).to(type)};
    parameters_.erase(op->name + ".weight");
  };
  for (const Node& node : graph_.nodes()) {
    add(std::get_if<op::Convolution>(&node.operation));
    add(std::get_if<op::UpConvolution>(&node.operation));
  }
}

at::Tensor TorchNetwork::forward(const at::Tensor& batch, bool training, const Watcher& watcher) const {
  return run(batch, training, false, watcher);
}

void TorchNetwork::prime(const at::Tensor& batch) const {
  const c10::NoGradGuard no_gradients;
  run(batch, true, true, nullptr);
}

at::Tensor TorchNetwork::run(const at::Tensor& batch, bool training, bool priming, const Watcher& watcher) const {
  std::vector<at::Tensor> values(graph_.nodes().size());
  values.front() = batch;
  for (int index = 0; std::cmp_less(index, values.size()); ++index) {
    const Node& node = graph_.nodes()[index];
    values[index] = std::visit(Runner{*this, values, node, training, priming}, node.operation);
    if (watcher) watcher(index, values[index]);
    for (const Value value : node.reads()) {
      if (last_readers_[value.node] == index) values[value.node].reset();
    }
  }
  return values.back();
}

at::Tensor batch_of(std::span<const Block> blocks, const at::Device& device) {
  const Block& first = blocks.front();
  const at::Tensor batch =
      at::empty({std::ssize(blocks), first.bands, first.window.height, first.window.width}, at::kFloat);
  auto* next = batch.data_ptr<float>();
  for (const Block& block : blocks) next = std::ranges::copy(block.values, next).out;
  return batch.to(device);
}

at::Tensor tensor_of(const Array& array, const at::Device& device) {
  const at::Tensor tensor = at::empty(array.shape, at::kFloat);
  std::ranges::copy(array.values, tensor.data_ptr<float>());
  return tensor.to(device).contiguous(tensor.dim() == 4 ? kChannelsLast : at::MemoryFormat::Contiguous);
}

Array array_of(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().cpu().contiguous();
  const auto* values = plain.const_data_ptr<float>();
  return {plain.sizes().vec(), {values, values + plain.numel()}};
}

Weights TorchNetwork::weights() const {
  Weights weights;
  for (const auto& [name, parameter] : parameters_) weights[name] = array_of(parameter);
  return weights;
}

}  // namespace cropmap::inference
