#include <format>

#include "inference/networks/backbones/resnet.h"
#include "inference/networks/blocks/attention.h"
#include "inference/networks/registry.h"

namespace cropmap::inference {
namespace {

Graph build(const Design& design) {
  constexpr int kSmallestInput = 32;
  Graph graph(design.bands);
  Value x = graph.input();
  int side = design.side;
  // ResNet halves its input five times, and a field in a satellite image may be only a few pixels wide.
  for (; side < kSmallestInput; side *= 2) x = graph.add(op::Upsample{}, {x});
  x = graph.add(op::MaxPool{}, {resnet_stem(graph, x)});
  side /= 4;
  for (int stage = 1; stage <= 4; ++stage, side /= 2) {
    x = resnet50_stage(graph, x, stage);
    if (design.has("acmix") && stage < 4) x = acmix(graph, x, std::format("acmix.{}", stage - 1), side);
    if (design.has("coordinate-attention"))
      x = coordinate_attention(graph, x, std::format("coordinate.{}", stage - 1), 16);
  }
  graph.convolution({graph.add(op::Mean{}, {x})}, {.name = "head", .outputs = design.classes, .bias = true});
  return graph;
}

}  // namespace

Network acmix_resnet50() {
  return {.name = "acmix-resnet50",
          .revision = 1,
          .task = Task::patches,
          .build = build,
          .published_weights = "timm/resnet50.a1_in1k",
          .modules = {"acmix", "coordinate-attention"},
          .chip_size = 32,
          .batch_size = 64,
          .learning_rate = 1e-3,
          .most_steps = 3000};
}

}  // namespace cropmap::inference
