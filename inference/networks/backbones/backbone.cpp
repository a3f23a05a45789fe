#include "inference/networks/backbones/backbone.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::inference {

const std::vector<Backbone>& backbones() {
  static const std::vector<Backbone> all = [] {
    std::vector<Backbone> list;
    for (const auto family : {mobilenets, resnets, convnexts, swins})
      std::ranges::move(family(), std::back_inserter(list));
    return list;
  }();
  return all;
}

const Backbone& find_backbone(const std::string& name) {
  std::vector<std::string> names;
  for (const Backbone& backbone : backbones()) {
    if (squeezed(backbone.name) == squeezed(name)) return backbone;
    names.push_back(backbone.name);
  }
  throw InputError("There is no backbone '{}'. Choose one of: {}.", name, joined(names, ", "));
}

Value mean_pool(Graph& graph, Value x) { return graph.add(op::Mean{}, {x}); }

Value perceptron(Graph& graph, Value x, Value residual, const std::string& block, const std::string& gain) {
  const Value wide = graph.convolution(
      {x}, {.name = block + ".mlp.fc1", .outputs = 4 * x.channels, .bias = true, .activation = Activation::gelu});
  return graph.convolution(
      {wide}, {.name = block + ".mlp.fc2", .outputs = x.channels, .bias = true, .residual = residual, .gain = gain});
}

}  // namespace cropmap::inference
