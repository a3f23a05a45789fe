#include "inference/networks/registry.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "core/error.h"
#include "core/text.h"
#include "inference/networks/backbones/resnet.h"

namespace cropmap::inference {
namespace {

double length(const Array& array) {
  return std::sqrt(std::inner_product(array.values.begin(), array.values.end(), array.values.begin(), 0.0));
}

}  // namespace

const std::vector<Network>& networks() {
  static const std::vector<Network> all{lite(), maf_recnet()};
  return all;
}

const Network& find_network(const std::string& name, std::optional<int> revision) {
  for (const Network& network : std::views::reverse(networks())) {
    if (network.name == lower_case(name) && revision.value_or(network.revision) == network.revision) return network;
  }
  if (revision)
    throw InputError("This cropmap has no revision {} of the network '{}'; a newer one may.", *revision, name);
  std::vector<std::string> names;
  for (const Network& network : networks()) names.push_back(network.name);
  throw InputError("There is no network '{}'. Choose one of: {}.", name, listed(names));
}

void load_backbone(const Weights& published, const std::string& origin, Weights& weights) {
  const std::string prefix = kBackbonePrefix;
  for (auto& [name, array] : weights) {
    // The norms' running statistics are those of photos, and training measures them anew.
    if (!name.starts_with(prefix) || name.find(".running_") != std::string::npos) continue;
    const std::string published_name = name.substr(prefix.size());
    const auto found = published.find(published_name);
    if (found == published.end() || found->second.shape != array.shape) {
      throw InputError("{} does not hold this network's backbone: {} is missing or has another shape.", origin,
                       published_name);
    }
    const double fresh_length = length(array);
    array = found->second;
    // A norm follows each kernel and cancels its scale, but Adam's steps are of a fixed size. Published kernels are
    // 10 to 20 times as long as fresh ones, and would learn that much more slowly than the rest of the network.
    if (const double own_length = length(array); array.shape.size() > 1 && own_length > 0) {
      for (float& value : array.values) value *= static_cast<float>(fresh_length / own_length);
    }
  }
}

}  // namespace cropmap::inference
