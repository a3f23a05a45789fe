#include <array>
#include <format>

#include "inference/networks/backbones/resnet.h"
#include "inference/networks/blocks/attention.h"
#include "inference/networks/registry.h"

namespace cropmap::inference {
namespace {

/// Takes the place of ResNet's 7 x 7 stem.
Value preprocessing(Graph& graph, Value x) {
  x = graph.convolution_block({x}, {.name = "preprocessing.reduce", .outputs = 32, .kernel = 3, .stride = 2});
  x = graph.convolution_block({x}, {.name = "preprocessing.dilated", .outputs = 64, .kernel = 3, .dilation = 2});
  x = graph.convolution_block({x}, {.name = "preprocessing.mix", .outputs = 64});
  x = coordinate_attention(graph, x, "preprocessing.coordinate", 32);
  return channel_attention(graph, x, "preprocessing.channel");
}

Value decoder_stage(Graph& graph, const Design& design, Value x, Value skip, const std::string& name, int outputs) {
  const Value gated = design.has("skip-gates") ? gated_skip(graph, skip, x, name + ".gate") : skip;
  x = graph.up_convolution(x, name + ".up", outputs);
  // The skip is useful from the first step, while the deeper path is noise until it has learnt.
  graph.start_at(name + ".up.norm.weight", 0.1F);
  x = graph.convolution_block({x, gated}, {.name = name + ".conv1", .outputs = outputs, .kernel = 3});
  x = graph.convolution_block({x}, {.name = name + ".conv2", .outputs = outputs, .kernel = 3});
  return design.has("decoder-attention") ? hybrid_attention(graph, x, name + ".attention") : x;
}

Graph build(const Design& design) {
  Graph graph(design.bands);
  std::vector<Value> skips{(design.has("preprocessing") ? preprocessing : resnet_stem)(graph, graph.input())};
  Value x = graph.add(op::MaxPool{}, {skips.back()});
  for (int stage = 1; stage <= 4; ++stage) {
    x = resnet18_stage(graph, x, stage);
    if (design.has("encoder-attention")) x = hybrid_attention(graph, x, std::format("attention.{}", stage - 1));
    skips.push_back(x);
  }
  x = graph.convolution_block({x}, {.name = "bridge", .outputs = 256, .kernel = 3});
  constexpr std::array kDecoderWidths{128, 128, 64, 32};
  for (int stage = 0; stage < 4; ++stage) {
    x = decoder_stage(graph, design, x, skips[3 - stage], std::format("decoder.{}", stage), kDecoderWidths.at(stage));
  }
  graph.convolution({graph.up_convolution(x, "up", 32)}, {.name = "head", .outputs = design.classes, .bias = true});
  return graph;
}

}  // namespace

Network maf_recnet() {
  return {.name = "maf-recnet",
          .revision = 1,
          .build = build,
          .size_multiple = 32,
          .published_weights = "timm/resnet18.a1_in1k",
          .modules = {"preprocessing", "encoder-attention", "skip-gates", "decoder-attention"},
          .chip_size = 64,
          .batch_size = 8,
          .learning_rate = 1e-2,
          .most_steps = 10000};
}

}  // namespace cropmap::inference
