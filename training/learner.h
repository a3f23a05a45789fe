#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/block.h"
#include "inference/device.h"
#include "inference/graph.h"
#include "inference/module.h"

namespace cropmap::training {

struct Chip {
  Block image;
  /// Class indices, or a teacher's probability of each class. Valid only where the image is too.
  Block labels;
};

/// The training step: weighted cross-entropy, Dice and the network's own penalties, minimised by AdamW. It needs only
/// LibTorch.
class Learner {
 public:
  static constexpr double kUsualDiceShare = 0.3;

  struct Options {
    inference::Device device;
    /// At most; fewer are used while other programs hold cores.
    int threads = 1;
    /// Compute in bfloat16 where the device has instructions for it. Weights stay in float32.
    bool allow_half_precision = false;
    /// Keep to `threads` regardless, since their number changes how sums are rounded.
    bool repeatable = false;
    double weight_decay = 0;
    std::vector<float> class_weights;
    /// The share of the learning rate that the backbone gets.
    double backbone_rate = 1;
    /// What Dice makes up of the loss.
    double dice_share = kUsualDiceShare;
    /// SGD with a momentum of 0.9, in place of AdamW.
    bool plain_descent = false;
    /// Whether the norms that start transparent are yet to be set, which the first batch then does.
    bool is_fresh = false;
  };

  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  /// Learns from `draw(0)` to `draw(count - 1)`, which it calls on its own threads. Returns the loss beforehand.
  virtual double step(int count, const std::function<Chip(int)>& draw, double learning_rate) = 0;

  virtual inference::Weights weights() const = 0;
  /// The weights and all that the optimiser remembers. Given as the weights of a new learner, it goes on from there.
  virtual inference::Weights state() const = 0;
  virtual bool half_precision() const = 0;
};

struct LearnerModule {
  std::unique_ptr<Learner> (*make)(const inference::Graph&, const inference::Weights&, const Learner::Options&);
};

inline std::unique_ptr<Learner> make_learner(const inference::Graph& graph, const inference::Weights& weights,
                                             const Learner::Options& options) {
  return inference::load_module<LearnerModule>("learner").make(graph, weights, options);
}

}  // namespace cropmap::training
