#include <format>

#include "inference/networks/backbones/backbone.h"

namespace cropmap::inference {
namespace {

Value normalised(Graph& graph, Value x, const std::string& name) { return graph.layer_norm(x, {name, 1e-6F}); }

Value patches(Graph& graph, Value x, const std::string& name, int outputs, int side) {
  return graph.convolution({x}, {.name = name, .outputs = outputs, .kernel = side, .stride = side, .bias = true});
}

Value stage(Graph& graph, Value x, int number, int blocks) {
  const std::string name = std::format("{}stages.{}", kBackbonePrefix, number);
  if (number > 0)
    x = patches(graph, normalised(graph, x, name + ".downsample.0"), name + ".downsample.1", 2 * x.channels, 2);
  for (int index = 0; index < blocks; ++index) {
    const std::string block = std::format("{}.blocks.{}", name, index);
    const Value filtered = graph.convolution(
        {x}, {.name = block + ".conv_dw", .outputs = x.channels, .kernel = 7, .bias = true, .depthwise = true});
    x = perceptron(graph, normalised(graph, filtered, block + ".norm"), x, block, block + ".gamma");
  }
  return x;
}

template <int kWidth, int kMiddleBlocks>
Value descend(Graph& graph, Value x, int depth, int /*side*/) {
  const std::string stem = std::string(kBackbonePrefix) + "stem.";
  if (depth == 0) x = stage(graph, normalised(graph, patches(graph, x, stem + "0", kWidth, 4), stem + "1"), 0, 3);
  return stage(graph, x, depth + 1, depth == 1 ? kMiddleBlocks : 3);
}

Value pool(Graph& graph, Value x) {
  return normalised(graph, mean_pool(graph, x), std::string(kBackbonePrefix) + "head.norm");
}

}  // namespace

std::vector<Backbone> convnexts() {
  return {{.name = "convnext-tiny",
           .published_weights = "timm/convnext_tiny.fb_in1k",
           .descend = descend<96, 9>,
           .pool = pool,
           .rate_share = 0.05},
          {.name = "convnext-base",
           .published_weights = "timm/convnext_base.fb_in22k_ft_in1k",
           .descend = descend<128, 27>,
           .pool = pool,
           .rate_share = 0.05}};
}

}  // namespace cropmap::inference
