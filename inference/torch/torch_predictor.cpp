#include "inference/torch/torch_predictor.h"

#include <c10/core/InferenceMode.h>

#include <mutex>

#include "inference/torch/torch_network.h"

namespace cropmap::inference {
namespace {

class TorchPredictor final : public Predictor {
 public:
  TorchPredictor(const Model& model, const Device& device) : network_(model.graph(), model.weights, device) {}

  int class_count() const override { return network_.graph().nodes().back().channels; }
  int batch_size() const override { return 8; }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    const c10::InferenceMode no_gradients;
    at::Tensor probabilities;
    {
      const std::scoped_lock lock(device_mutex_);
      probabilities = network_.forward(network_.batch_of(tiles), false).softmax(1).contiguous().cpu();
    }
    const auto* next = probabilities.const_data_ptr<float>();
    std::vector<Block> results;
    for (const Block& tile : tiles) {
      Block& result = results.emplace_back(tile.window, class_count());
      std::copy_n(next, result.values.size(), result.values.begin());
      next += result.values.size();
      result.valid = tile.valid;
      result.clear_invalid();
    }
    return results;
  }

 private:
  TorchNetwork network_;
  mutable std::mutex device_mutex_;
};

}  // namespace

std::unique_ptr<Predictor> make_torch_predictor(const Model& model, const Device& device) {
  return std::make_unique<TorchPredictor>(model, device);
}

}  // namespace cropmap::inference
