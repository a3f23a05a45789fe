#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "inference/contract.h"
#include "inference/graph.h"

namespace cropmap::inference {

/// What one network is built for.
struct Design {
  int bands = 0;
  int classes = 0;
  /// Of the input. Only for a network that classifies patches or photos.
  int side = 0;
  /// The modules that are switched off.
  std::vector<std::string> without{};
  std::string backbone{};

  bool has(const std::string& module) const { return std::ranges::count(without, module) == 0; }
};

struct Network {
  std::string name;
  /// Goes up with any change to what `build` computes. Stored models name theirs, so an old one stays registered.
  int revision = 1;
  Task task = Task::segmentation;
  /// Null for a learner on objects, which has no graph.
  Graph (*build)(const Design&) = nullptr;
  /// The sides of a tile must be multiples of this.
  int size_multiple = 1;
  /// The Hugging Face repository of its backbone's ImageNet weights; empty if it has none, or a choice of them.
  std::string published_weights{};
  bool takes_any_backbone = false;
  /// Those that can be switched off.
  std::vector<std::string> modules{};
  /// An ablation is another network under its own name, with these modules off.
  std::vector<std::string> without{};
  // What trains it best, by measurement.
  /// For photos, the side of the whole input.
  int chip_size = 0;
  int batch_size = 0;
  double learning_rate = 0;
  /// Where a run of no stated length ends, at the latest.
  int most_steps = 0;
};

Network lite();
Network maf_recnet();
Network acmix_resnet50();
Network cannet();
Network rfdaf_net();

const std::vector<Network>& networks();
/// The latest revision, unless one is given. Throws an InputError if there is no such network.
const Network& find_network(const std::string& name, std::optional<int> revision = std::nullopt);

/// The network's own list with `more`, in a fixed order. Throws an InputError if it has no such module.
std::vector<std::string> modules_off(const Network& network, const std::vector<std::string>& more);

/// Whether a patch classifier takes patches of that side.
constexpr bool is_patch_size(int side) {
  return side == 8 || side == 16 || (side > 0 && side <= 256 && side % 32 == 0);
}

/// Whether a classifier of photos does.
constexpr bool is_classifier_size(int side) { return side >= 64 && side <= 1024 && side % 32 == 0; }

}  // namespace cropmap::inference
