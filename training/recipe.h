#pragma once

#include <cstdint>
#include <optional>

#include "inference/device.h"
#include "inference/model.h"
#include "training/chip_sampler.h"

namespace cropmap::training {

struct Recipe {
  /// The schedule is laid out over this time, `epochs` or `steps`, whichever ends first.
  std::optional<double> seconds;
  /// An epoch draws as many pixels as are labelled, and has at least 50 steps. Or as many photos, and at least 10.
  std::optional<int> epochs;
  std::optional<int> steps;
  /// With this, every epoch is validated, and the run stops after so many without a better score.
  std::optional<int> patience_epochs;
  Sampling sampling;
  int batch_size = 0;
  double learning_rate = 0;
  /// The share of that which the backbone gets.
  double backbone_rate = 1;
  double weight_decay = 0.05;
  /// SGD with momentum, in place of AdamW.
  bool plain_descent = false;
  inference::Device device;
  bool allow_half_precision = true;
  bool repeatable = false;
};

/// What has worked best for `network`, on imagery like that of `contract`.
Recipe default_recipe(const inference::Network& network, const inference::Contract& contract);
/// The backbone and the input size that suit a classifier of photos on `device`, where the user has chosen none.
std::string default_backbone(const inference::Network& network, const inference::Device& device);
int default_photo_size(const inference::Network& network, const std::string& backbone, const inference::Device& device);
/// The default recipe with all that the network's paper states. Throws an InputError if it has none.
Recipe paper_recipe(const inference::Network& network);

}  // namespace cropmap::training
