#include "inference/networks/backbones/resnet.h"

#include <array>
#include <format>

namespace cropmap::inference {
namespace {

Value basic_block(Graph& graph, Value x, const std::string& name, int outputs, int stride) {
  const Value inner = graph.convolution_block(
      {x}, {.name = name + ".conv1", .outputs = outputs, .kernel = 3, .stride = stride, .norm = name + ".bn1"});
  if (stride > 1) {
    x = graph.convolution(
        {x}, {.name = name + ".downsample.0", .outputs = outputs, .stride = stride, .norm = name + ".downsample.1"});
  }
  return graph.convolution_block(
      {inner}, {.name = name + ".conv2", .outputs = outputs, .kernel = 3, .norm = name + ".bn2", .residual = x});
}

}  // namespace

Value resnet18_stage(Graph& graph, Value x, int stage) {
  const std::string name = std::format("{}layer{}", kBackbonePrefix, stage);
  const int width = std::array{64, 128, 256, 512}.at(stage - 1);
  return basic_block(graph, basic_block(graph, x, name + ".0", width, stage == 1 ? 1 : 2), name + ".1", width, 1);
}

}  // namespace cropmap::inference
