#include "inference/networks/registry.h"

#include <ranges>

#include "core/error.h"
#include "core/text.h"
#include "inference/networks/backbones/resnet.h"

namespace cropmap::inference {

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
    if (!name.starts_with(prefix)) continue;
    const std::string published_name = name.substr(prefix.size());
    const auto found = published.find(published_name);
    if (found == published.end() || found->second.shape != array.shape) {
      throw InputError("{} does not hold this network's backbone: {} is missing or has another shape.", origin,
                       published_name);
    }
    array = found->second;
  }
}

}  // namespace cropmap::inference
