#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <span>
#include <string>

#include "core/block.h"
#include "inference/device.h"
#include "inference/graph.h"

namespace cropmap::inference {

/// Runs a graph with LibTorch, on any device and with gradients.
class TorchNetwork {
 public:
  TorchNetwork(Graph graph, const Weights& weights, const Device& device);

  /// Is shown each node's output, and may replace it.
  using Watcher = std::function<void(int node, at::Tensor&)>;

  /// Class scores for a batch, computed in the batch's precision. Training uses and updates the batch statistics.
  at::Tensor forward(const at::Tensor& batch, bool training, const Watcher& watcher = nullptr) const;
  /// Sets the norms that start transparent, by this batch.
  void prime(const at::Tensor& batch) const;

  /// For inference only: folds `weights`, which are those it was made with, into convolutions of `type`.
  void fold(const Weights& weights, at::ScalarType type);

  struct Folded {
    at::Tensor kernel;
    at::Tensor bias;
  };
  /// Null unless `fold` was called.
  const Folded* folded(const std::string& name) const { return folded_.empty() ? nullptr : &folded_.at(name); }

  /// AttentionBlocks and the pixels' positions, on the device. For Windows, `queries` are the pixels and `keys` the
  /// offsets.
  struct Blocks {
    at::Tensor queries;
    at::Tensor keys;
    at::Tensor places;
    at::Tensor mask;
    at::Tensor positions;
  };
  const Blocks& blocks(const std::string& name) const { return blocks_.at(name); }

  const at::Device& device() const { return device_; }
  const Graph& graph() const { return graph_; }
  const at::Tensor& parameter(const std::string& name) const { return parameters_.at(name); }
  Weights weights() const;

 private:
  at::Tensor run(const at::Tensor& batch, bool training, bool priming, const Watcher& watcher) const;

  Graph graph_;
  std::vector<int> last_readers_;
  at::Device device_;
  std::map<std::string, at::Tensor> parameters_;
  std::map<std::string, Folded> folded_;
  std::map<std::string, Blocks> blocks_;
};

/// Channels-last, if it has four dimensions.
at::Tensor tensor_of(const Array& array, const at::Device& device);
Array array_of(const at::Tensor& tensor);

/// Blocks of one size as a batch.
at::Tensor batch_of(std::span<const Block> blocks, const at::Device& device);

}  // namespace cropmap::inference
