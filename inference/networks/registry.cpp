#include "inference/networks/registry.h"

#include <ranges>

#include "core/error.h"
#include "core/text.h"
#include "inference/object_learners.h"

namespace cropmap::inference {
namespace {

Network ablation(Network network, const char* name, std::vector<std::string> without) {
  network.name = name;
  network.without = std::move(without);
  return network;
}

}  // namespace

const std::vector<Network>& networks() {
  static const std::vector<Network> all{
      lite(),
      maf_recnet(),
      ablation(maf_recnet(), "ma-recnet", {"skip-gates"}),
      ablation(maf_recnet(), "m-recnet", {"skip-gates", "decoder-attention"}),
      ablation(maf_recnet(), "unet", maf_recnet().modules),
      acmix_resnet50(),
      ablation(acmix_resnet50(), "resnet50", acmix_resnet50().modules),
      cannet(),
      ablation(cannet(), "resnet18", cannet().modules),
      rfdaf_net(),
      ablation(rfdaf_net(), "plain-backbone", rfdaf_net().modules),
      {.name = kForestName, .task = Task::objects},
      {.name = kSupportVectorsName, .task = Task::objects},
  };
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
  throw InputError("There is no network '{}'. Choose one of: {}.", name, joined(names, ", "));
}

std::vector<std::string> modules_off(const Network& network, const std::vector<std::string>& more) {
  for (const std::string& module : more) {
    if (std::ranges::count(network.modules, module) > 0) continue;
    throw InputError("{} has no module '{}' to switch off. It has: {}.", network.name, module,
                     network.modules.empty() ? "none" : listed(network.modules));
  }
  std::vector<std::string> off = network.modules;
  std::erase_if(off, [&](const std::string& module) {
    return std::ranges::count(more, module) + std::ranges::count(network.without, module) == 0;
  });
  return off;
}

}  // namespace cropmap::inference
