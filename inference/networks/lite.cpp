#include <format>

#include "inference/networks/registry.h"

namespace cropmap::inference {
namespace {

/// A small U. Crops differ mostly in spectrum, so a path of 1 x 1 convolutions keeps every pixel's own; context
/// comes from the coarser levels, where 3 x 3 convolutions are cheap.
Graph build(const Design& design) {
  Graph graph(design.bands);
  const auto refined = [&](Value x, const char* name) {
    return graph.convolution_block({x}, {.name = name, .outputs = x.channels, .kernel = 3, .residual = x});
  };
  const auto merged = [&](Value coarse, Value fine, int level) {
    const Value narrowed =
        graph.convolution({coarse}, {.name = std::format("lateral.{}", level), .outputs = fine.channels});
    return graph.convolution_block({graph.add(op::Upsample{}, {narrowed, fine})},
                                   {.name = std::format("merge.{}", level), .outputs = fine.channels});
  };

  const Value full = graph.convolution_block({graph.input()}, {.name = "stem", .outputs = 16});
  const Value half = graph.convolution_block({full}, {.name = "down.0", .outputs = 32, .kernel = 2, .stride = 2});
  const Value quarter =
      refined(graph.convolution_block({half}, {.name = "down.1", .outputs = 32, .kernel = 3, .stride = 2}), "refine.0");
  const Value eighth = refined(
      graph.convolution_block({quarter}, {.name = "down.2", .outputs = 64, .kernel = 3, .stride = 2}), "refine.1");
  graph.convolution({merged(merged(merged(eighth, quarter, 2), half, 1), full, 0)},
                    {.name = "head", .outputs = design.classes, .bias = true});
  return graph;
}

}  // namespace

Network lite() {
  return {.name = "lite",
          .revision = 1,
          .build = build,
          .size_multiple = 8,
          .chip_size = 32,
          .batch_size = 32,
          .learning_rate = 8e-3,
          .most_steps = 30000};
}

}  // namespace cropmap::inference
