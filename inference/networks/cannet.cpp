#include <format>

#include "inference/networks/backbones/resnet.h"
#include "inference/networks/blocks/attention.h"
#include "inference/networks/registry.h"

namespace cropmap::inference {
namespace {

/// RFSC. Each output pixel gets 3 x 3 features of its own, which are weighted by channel and by place before
/// `convolution` reads them.
Value receptive_field_attention(Graph& graph, Value x, op::Convolution convolution, const std::string& block) {
  constexpr int kSide = op::Spread::kSide;
  constexpr int kTaps = kSide * kSide;
  const std::string name = "rfsc." + block;
  const Value expanded =
      graph.convolution_block({graph.add(op::Concatenate{}, std::vector(kTaps, x))}, {.name = name + ".expand",
                                                                                      .outputs = kTaps * x.channels,
                                                                                      .kernel = kSide,
                                                                                      .stride = convolution.stride,
                                                                                      .depthwise = true,
                                                                                      .starts_transparent = true});
  // The features start as the pixel's neighbours, so the whole starts as the plain convolution.
  std::vector<float>& shifts = graph.parameter(name + ".expand.weight").start;
  shifts.resize(1UL * kTaps * expanded.channels);
  for (int channel = 0; channel < expanded.channels; ++channel) shifts[(channel * kTaps) + (channel / x.channels)] = 1;

  const Value squeezed = graph.convolution({graph.add(op::Mean{}, {x})},
                                           {.name = name + ".squeeze", .outputs = 16, .activation = Activation::relu});
  const Value by_channel = gate(graph, squeezed, name + ".channels", x.channels);
  const Value fields = graph.add(op::Spread{}, {expanded});
  const Value by_place = gate(graph, graph.add(op::MeanTimesMax{}, {fields}), name + ".places", 1, kSide);
  graph.start_at(name + ".channels.weight", 0);
  graph.start_at(name + ".places.weight", 0);
  convolution.stride = kSide;
  return graph.convolution_block({graph.add(op::Scale{}, {graph.add(op::Scale{}, {fields, by_channel}), by_place})},
                                 std::move(convolution));
}

/// CRU: a rich transform of one half of the channels and a cheap one of the other, weighted by their means.
Value reconstruct_channels(Graph& graph, Value x, const std::string& name) {
  const int width = x.channels;
  const auto mapped = [&](Value from, const char* part, int outputs) {
    return graph.convolution({from}, {.name = name + part, .outputs = outputs});
  };
  const Value upper = mapped(graph.slice(x, 0, width / 2), ".upper", width / 4);
  const Value lower = mapped(graph.slice(x, width / 2, width / 2), ".lower", width / 4);
  const Value rich = graph.convolution({upper}, {.name = name + ".filter",
                                                 .outputs = width,
                                                 .kernel = 3,
                                                 .bias = true,
                                                 .residual = mapped(upper, ".rich", width)});
  const Value cheap = graph.add(op::Concatenate{}, {mapped(lower, ".cheap", 3 * width / 4), lower});
  const Value shares =
      graph.add(op::Softmax{}, {graph.add(op::Concatenate{}, {mean_pool(graph, rich), mean_pool(graph, cheap)})});
  return graph.add(op::Add{}, {graph.add(op::Scale{}, {rich, graph.slice(shares, 0, width)}),
                               graph.add(op::Scale{}, {cheap, graph.slice(shares, width, width)})});
}

/// PCA.
Value precise_coordinate_attention(Graph& graph, Value x, const std::string& name) {
  const Value attended = coordinate_attention(graph, x, name + ".coordinate", 8, Activation::relu);
  return graph.add(op::Add{}, {x, reconstruct_channels(graph, graph.add(op::Reconstruct{}, {attended}), name)});
}

/// A Kolmogorov-Arnold layer: a learnt curve on each connection, as a spline plus a multiple of SiLU.
Value kan_layer(Graph& graph, Value x, const std::string& name, int outputs) {
  constexpr float kRegularisation = 1e-4F;
  const Value base = graph.convolution({graph.add(op::Silu{}, {x})}, {.name = name + ".base", .outputs = outputs});
  const Value sum =
      graph.convolution({graph.add(op::Splines{}, {x})}, {.name = name, .outputs = outputs, .residual = base});
  graph.parameter(name + ".weight").sparsity = kRegularisation / op::Splines::kCount;
  return sum;
}

Graph build(const Design& design) {
  Graph graph(design.bands);
  Value x = graph.add(op::MaxPool{}, {resnet_stem(graph, graph.input())});
  for (int stage = 1; stage <= 4; ++stage) {
    x = resnet18_stage(graph, x, stage, design.has("rfsc") ? receptive_field_attention : nullptr);
    if (design.has("pca")) x = precise_coordinate_attention(graph, x, std::format("pca.{}", stage - 1));
  }
  graph.mark_features(x, mean_pool(graph, x));
  if (design.has("kan")) {
    kan_layer(graph, kan_layer(graph, graph.features(), "hidden", 128), "head", design.classes);
  } else {
    graph.convolution({graph.features()}, {.name = "head", .outputs = design.classes, .bias = true});
  }
  return graph;
}

}  // namespace

Network cannet() {
  return {.name = "cannet",
          .revision = 1,
          .task = Task::photos,
          .build = build,
          .size_multiple = 32,
          .published_weights = "timm/resnet18.a1_in1k",
          .modules = {"rfsc", "pca", "kan"},
          .chip_size = 160,
          .batch_size = 16,
          .learning_rate = 2e-3,
          .most_steps = 20000};
}

}  // namespace cropmap::inference
