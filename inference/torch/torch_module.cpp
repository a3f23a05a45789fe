#include "inference/torch/torch_module.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include "inference/batch.h"
#include "inference/torch/device_classifier.h"
#include "inference/torch/torch_inspector.h"

namespace cropmap::inference {
namespace {

class TorchPredictor final : public Predictor {
 public:
  TorchPredictor(const Model& model, const Device& device, Precision precision)
      : runner_(model, device, precision), task_(model.contract.task) {}

  int class_count() const override { return runner_.class_count(); }
  int batch_size() const override {
    if (task_ == Task::photos) return 16;
    return task_ == Task::patches ? 256 : 8;
  }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    at::Tensor probabilities;
    runner_.submit([&] { probabilities = runner_.probabilities(batch_of(tiles, runner_.device())).contiguous().cpu(); })
        .get();
    std::vector<Block> results = blocks_of(probabilities.const_data_ptr<float>(), class_count(), tiles, task_);
    for (Block& result : results) result.clear_invalid();
    return results;
  }

 private:
  mutable DeviceRunner runner_;
  Task task_;
};

std::optional<int> gpu_count() {
  const auto& cuda = at::detail::getCUDAHooks();
  if (!cuda.isBuilt()) return std::nullopt;
  return cuda.hasCUDA() ? cuda.deviceCount() : 0;
}

std::unique_ptr<Predictor> make_predictor(const Model& model, const Device& device, Precision precision) {
  return std::make_unique<TorchPredictor>(model, device, precision);
}

}  // namespace

extern "C" const TorchModule cropmap_torch{gpu_count, make_predictor, make_device_classifier, make_inspector};

}  // namespace cropmap::inference
