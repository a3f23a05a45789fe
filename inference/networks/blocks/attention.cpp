#include "inference/networks/blocks/attention.h"

#include <algorithm>
#include <cmath>

namespace cropmap::inference {
namespace {

Value channel_gate(Graph& graph, Value means, const std::string& name) {
  const int half = static_cast<int>((std::log2(means.channels) + 1) / 2) / 2;
  return graph.channel_mix(means, name, std::max(3, (2 * half) + 1));
}

}  // namespace

Value gate(Graph& graph, Value x, const std::string& name, int outputs, int kernel) {
  const Value factors = graph.convolution(
      {x}, {.name = name, .outputs = outputs, .kernel = kernel, .bias = true, .activation = Activation::sigmoid});
  // Nearly open at first. Half-shut gates in a row would starve the layers behind them.
  graph.start_at(name + ".bias", 2);
  return factors;
}

Value coordinate_attention(Graph& graph, Value x, const std::string& name, int reduction, Activation activation) {
  const Value squeezed =
      graph.convolution({graph.add(op::StripPool{}, {x})}, {.name = name + ".squeeze",
                                                            .outputs = std::max(8, x.channels / reduction),
                                                            .norm = name + ".squeeze.norm",
                                                            .activation = activation});
  const Value rows = gate(graph, squeezed, name + ".rows", x.channels);
  const Value columns = gate(graph, squeezed, name + ".columns", x.channels);
  return graph.add(op::StripScale{}, {x, rows, columns});
}

Value channel_attention(Graph& graph, Value x, const std::string& name) {
  return graph.add(op::Scale{}, {x, channel_gate(graph, graph.add(op::Mean{}, {x}), name)});
}

Value external_attention(Graph& graph, Value x, const std::string& name) {
  constexpr int kSlots = 64;
  // The query has no bias, since the softmax over pixels would cancel it.
  const Value scores = graph.convolution(
      {x}, {.name = name + ".key", .outputs = kSlots, .inner = name + ".query", .inner_channels = x.channels});
  const Value result =
      graph.convolution_block({graph.add(op::DoubleSoftmax{}, {scores})}, {.name = name + ".project",
                                                                           .outputs = x.channels,
                                                                           .residual = x,
                                                                           .inner = name + ".value",
                                                                           .inner_channels = x.channels});
  // Starting as the identity leaves a pretrained encoder's features intact.
  graph.start_at(name + ".project.norm.weight", 0);
  return result;
}

Value hybrid_attention(Graph& graph, Value x, const std::string& name) {
  x = external_attention(graph, coordinate_attention(graph, x, name + ".coordinate", 32), name + ".external");
  // The last two blocks both scale whole channels. Scaling a channel scales its mean, so the second gate follows
  // from the means of x, and one pass over the pixels applies both.
  const Value split = gate(graph, graph.pyramid_pool(x, name + ".split.pyramid"), name + ".split.mix", x.channels);
  const Value channel =
      channel_gate(graph, graph.add(op::Scale{}, {graph.add(op::Mean{}, {x}), split}), name + ".channel");
  return graph.add(op::Scale{}, {x, graph.add(op::Scale{}, {split, channel})});
}

Value acmix(Graph& graph, Value x, const std::string& name, int side) {
  constexpr int kReduction = 4;
  const Value projections =
      graph.convolution({x}, {.name = name + ".qkv", .outputs = 3 * x.channels / kReduction, .bias = true});
  const Value result = graph.convolution_block({graph.attention_mix(projections, {name, side})},
                                               {.name = name + ".project", .outputs = x.channels, .residual = x});
  graph.start_at(name + ".project.norm.weight", 0);
  return result;
}

Value gated_skip(Graph& graph, Value skip, Value guide, const std::string& name) {
  const int inner = skip.channels / 2;
  // A 1 x 1 convolution commutes with resizing, and costs a quarter before it.
  const Value guidance =
      graph.add(op::Upsample{}, {graph.convolution({guide}, {.name = name + ".guide", .outputs = inner})});
  const Value joint = graph.convolution(
      {skip},
      {.name = name + ".skip", .outputs = inner, .bias = true, .activation = Activation::relu, .residual = guidance});
  return channel_attention(graph, graph.add(op::Scale{}, {skip, gate(graph, joint, name + ".score", 1)}),
                           name + ".channel");
}

}  // namespace cropmap::inference
