#include <format>

#include "inference/networks/backbones/backbone.h"
#include "inference/networks/registry.h"

namespace cropmap::inference {
namespace {

/// RFAF: the depths at one width and at the size of the first, weighted pixel by pixel.
Value fuse(Graph& graph, const std::vector<Value>& depths) {
  constexpr int kWidth = 256;
  std::vector<Value> aligned;
  for (int depth = 0; depth < Backbone::kDepths; ++depth) {
    Value x = graph.convolution_block({depths[depth]}, {.name = std::format("fusion.{}", depth), .outputs = kWidth});
    for (int doubling = 0; doubling < depth; ++doubling) x = graph.add(op::Upsample{}, {x});
    aligned.push_back(x);
  }
  const Value weights = graph.convolution(
      aligned, {.name = "fusion.gate", .outputs = Backbone::kDepths, .bias = true, .activation = Activation::sigmoid});
  const auto weighted = [&](int depth) {
    return graph.add(op::Scale{}, {aligned[depth], graph.slice(weights, depth, 1)});
  };
  Value sum = weighted(0);
  for (int depth = 1; depth < Backbone::kDepths; ++depth) sum = graph.add(op::Add{}, {sum, weighted(depth)});
  return sum;
}

Graph build(const Design& design) {
  const Backbone& backbone = find_backbone(design.backbone);
  Graph graph(design.bands);
  std::vector<Value> depths;
  Value x = graph.input();
  for (int depth = 0, side = design.side / 8; depth < Backbone::kDepths; ++depth, side /= 2) {
    x = backbone.descend(graph, x, depth, design.side);
    depths.push_back(x);
    if (!design.has("decoupling")) continue;
    // RFD. The head gets the most telling strips stressed, and the next depth gets them dimmed, to look elsewhere.
    const Value scores = graph.convolution_block({x}, {.name = std::format("decoupling.{}", depth), .outputs = 2});
    depths.back() = graph.add(op::Scale{}, {x, graph.add(op::StripFactors{side, false}, {scores})});
    if (depth + 1 < Backbone::kDepths)
      x = graph.add(op::Scale{}, {x, graph.add(op::StripFactors{side, true}, {scores})});
  }
  if (design.has("fusion")) {
    const Value fused = fuse(graph, depths);
    graph.mark_features(fused, mean_pool(graph, fused));
  } else if (design.has("decoupling")) {
    graph.mark_features(depths[2],
                        graph.add(op::Concatenate{}, {mean_pool(graph, depths[0]), mean_pool(graph, depths[1]),
                                                      backbone.pool(graph, depths[2])}));
  } else {
    graph.mark_features(x, backbone.pool(graph, x));
  }
  graph.convolution({graph.features()}, {.name = "head", .outputs = design.classes, .bias = true});
  return graph;
}

}  // namespace

Network rfdaf_net() {
  return {.name = "rfdaf-net",
          .revision = 1,
          .task = Task::photos,
          .build = build,
          .size_multiple = 32,
          .takes_any_backbone = true,
          .modules = {"decoupling", "fusion"},
          .chip_size = 224,
          .batch_size = 16,
          .learning_rate = 2e-3,
          .most_steps = 20000};
}

}  // namespace cropmap::inference
