#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/block.h"
#include "inference/device.h"
#include "inference/graph.h"

namespace cropmap::training {

struct Chip {
  Block image;
  /// Class indices, valid only where the image is too.
  Block labels;
};

/// The training step: 0.7 weighted cross-entropy + 0.3 Dice, minimised by AdamW. It needs only LibTorch.
class Learner {
 public:
  struct Options {
    inference::Device device;
    /// At most; fewer are used while other programs hold cores.
    int threads = 1;
    /// Compute in bfloat16 where the processor has instructions for it. Weights stay in float32.
    bool allow_half_precision = false;
    double weight_decay = 0;
    std::vector<float> class_weights;
  };

  Learner(const inference::Graph& graph, const inference::Weights& weights, const Options& options);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  /// Learns from `draw(0)` to `draw(count - 1)`, which it calls on its own threads. Returns the loss beforehand.
  double step(int count, const std::function<Chip(int)>& draw, double learning_rate);

  inference::Weights weights() const;
  bool half_precision() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cropmap::training
