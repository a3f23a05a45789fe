#pragma once

#include <string>
#include <vector>

#include "inference/graph.h"

namespace cropmap::inference {

struct Network {
  std::string name;
  /// Goes up with any change to what `build` computes. Stored models name theirs, so an old one stays registered.
  int revision = 1;
  Graph (*build)(int bands, int classes) = nullptr;
  /// The sides of its input must be multiples of this.
  int size_multiple = 1;
  /// The Hugging Face repository of its backbone's ImageNet weights; empty if it has no backbone.
  std::string backbone;
  // What trains it best, by measurement.
  int chip_size = 0;
  int batch_size = 0;
  double learning_rate = 0;
};

Network lite();
Network maf_recnet();

const std::vector<Network>& networks();
/// The latest revision, unless one is given. Throws an InputError if there is no such network.
const Network& find_network(const std::string& name, std::optional<int> revision = std::nullopt);

/// Replaces the backbone's share of fresh `weights` with `published`, which `origin` names in errors.
void load_backbone(const Weights& published, const std::string& origin, Weights& weights);

}  // namespace cropmap::inference
