#include "inference/networks/backbones/resnet.h"

#include <array>
#include <format>

namespace cropmap::inference {
namespace {

Value shortcut(Graph& graph, Value x, const std::string& name, int outputs, int stride) {
  if (stride == 1 && outputs == x.channels) return x;
  return graph.convolution(
      {x}, {.name = name + ".downsample.0", .outputs = outputs, .stride = stride, .norm = name + ".downsample.1"});
}

Value basic_block(Graph& graph, Value x, const std::string& block, int outputs, int stride, FirstConvolution first) {
  const std::string name = kBackbonePrefix + block;
  const op::Convolution plain{
      .name = name + ".conv1", .outputs = outputs, .kernel = 3, .stride = stride, .norm = name + ".bn1"};
  const Value inner = first == nullptr ? graph.convolution_block({x}, plain) : first(graph, x, plain, block);
  x = shortcut(graph, x, name, outputs, stride);
  return graph.convolution_block(
      {inner}, {.name = name + ".conv2", .outputs = outputs, .kernel = 3, .norm = name + ".bn2", .residual = x});
}

Value bottleneck(Graph& graph, Value x, const std::string& name, int width, int stride) {
  Value inner = graph.convolution_block({x}, {.name = name + ".conv1", .outputs = width, .norm = name + ".bn1"});
  inner = graph.convolution_block(
      {inner}, {.name = name + ".conv2", .outputs = width, .kernel = 3, .stride = stride, .norm = name + ".bn2"});
  x = shortcut(graph, x, name, 4 * width, stride);
  const Value result = graph.convolution_block(
      {inner}, {.name = name + ".conv3", .outputs = 4 * width, .norm = name + ".bn3", .residual = x});
  // Without published weights, sixteen blocks at full strength would drown the input.
  graph.start_at(name + ".bn3.weight", 0);
  return result;
}

constexpr std::array kWidths{64, 128, 256, 512};

template <bool kBottlenecks>
Value descend(Graph& graph, Value x, int depth, int /*side*/) {
  if (depth == 0) x = graph.add(op::MaxPool{}, {resnet_stem(graph, x)});
  for (int stage = depth == 0 ? 1 : depth + 2; stage <= depth + 2; ++stage)
    x = kBottlenecks ? resnet50_stage(graph, x, stage) : resnet18_stage(graph, x, stage);
  return x;
}

}  // namespace

Value resnet_stem(Graph& graph, Value x) {
  const std::string prefix = kBackbonePrefix;
  return graph.convolution_block(
      {x}, {.name = prefix + "conv1", .outputs = 64, .kernel = 7, .stride = 2, .norm = prefix + "bn1"});
}

Value resnet50_stage(Graph& graph, Value x, int stage) {
  for (int block = 0; block < std::array{3, 4, 6, 3}.at(stage - 1); ++block) {
    x = bottleneck(graph, x, std::format("{}layer{}.{}", kBackbonePrefix, stage, block), kWidths.at(stage - 1),
                   stage > 1 && block == 0 ? 2 : 1);
  }
  return x;
}

Value resnet18_stage(Graph& graph, Value x, int stage, FirstConvolution first) {
  const std::string name = std::format("layer{}", stage);
  const int width = kWidths.at(stage - 1);
  x = basic_block(graph, x, name + ".0", width, stage == 1 ? 1 : 2, first);
  return basic_block(graph, x, name + ".1", width, 1, first);
}

std::vector<Backbone> resnets() {
  return {{.name = "resnet18",
           .published_weights = "timm/resnet18.a1_in1k",
           .descend = descend<false>,
           .pool = mean_pool,
           .rate_share = 0.5},
          {.name = "resnet50",
           .published_weights = "timm/resnet50.a1_in1k",
           .descend = descend<true>,
           .pool = mean_pool,
           .rate_share = 0.5}};
}

}  // namespace cropmap::inference
