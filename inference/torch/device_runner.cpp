#include "inference/torch/device_runner.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/cat.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>

#include "core/error.h"
#include "inference/torch/back_off.h"

namespace cropmap::inference {

DeviceRunner::DeviceRunner(const Model& model, const Device& device, Precision precision)
    : device_(device.name()),
      type_(precision == Precision::fp16 ? at::kHalf : at::kFloat),
      network_(model.graph(), model.weights, device) {
  // By default cuDNN cuts float32 down to the digits of half precision.
  at::globalContext().setAllowTF32CuDNN(false);
  network_.fold(model.weights, type_);
}

std::int64_t DeviceRunner::batch_size(const Window& tile) const {
  constexpr std::size_t kEnoughPixels = 1U << 22U;
  constexpr std::size_t kMostTiles = 256;
  constexpr std::size_t kCpuTiles = 4;
  if (!device_.is_cuda()) return kCpuTiles;
  // A generous guess at the largest network's maps, and the copies of the probabilities.
  const std::size_t bytes_a_pixel = 1024 + (20UL * class_count());
  const std::size_t free_bytes = at::accelerator::getMemoryInfo(device_.index()).first;
  const std::size_t pixels = std::min(kEnoughPixels, free_bytes / bytes_a_pixel);
  return static_cast<std::int64_t>(std::clamp<std::size_t>(pixels / tile.area(), 1, kMostTiles));
}

std::future<void> DeviceRunner::submit(std::function<void()> task) {
  const auto guarded = std::make_shared<std::packaged_task<void()>>([this, task = std::move(task)] {
    const c10::InferenceMode no_gradients;
    const c10::DeviceGuard on_device(device_);
    try {
      task();
    } catch (const c10::OutOfMemoryError&) {
      throw Error("The GPU has too little free memory. Give a smaller --tile, or --device cpu.");
    }
  });
  std::future<void> result = guarded->get_future();
  thread_.run([guarded] { (*guarded)(); });
  return result;
}

at::Tensor DeviceRunner::probabilities(const at::Tensor& batch) {
  const at::Tensor input = batch.to(type_).contiguous(at::MemoryFormat::ChannelsLast);
  std::vector<at::Tensor> parts;
  run_backing_off<c10::OutOfMemoryError>(batch.size(0), largest_part_, [&](std::int64_t first, std::int64_t count) {
    parts.push_back(network_.forward(input.narrow(0, first, count), false).contiguous().softmax(1, at::kFloat));
  });
  return parts.size() == 1 ? parts.front() : at::cat(parts);
}

}  // namespace cropmap::inference
