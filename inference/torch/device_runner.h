#pragma once

#include <c10/core/thread_pool.h>

#include <future>

#include "inference/model.h"
#include "inference/torch/torch_network.h"

namespace cropmap::inference {

/// A folded network on a device, and the one thread that gives that device its work. cuDNN keeps its plans for each
/// thread, so workers taking turns would each have to make them anew.
class DeviceRunner {
 public:
  DeviceRunner(const Model& model, const Device& device, Precision precision);

  const at::Device& device() const { return device_; }
  int class_count() const { return network_.graph().nodes().back().channels; }
  /// How many tiles keep the device busy and fit into its free memory.
  std::int64_t batch_size(const Window& tile) const;

  /// Tasks run in order. The future throws whatever its task did.
  std::future<void> submit(std::function<void()> task);
  /// For tasks: from normalised tiles to float32. A batch that does not fit into memory is run in parts.
  at::Tensor probabilities(const at::Tensor& batch);

 private:
  at::Device device_;
  at::ScalarType type_;
  TorchNetwork network_;
  std::int64_t largest_part_ = INT32_MAX;
  c10::ThreadPool thread_{1};
};

}  // namespace cropmap::inference
