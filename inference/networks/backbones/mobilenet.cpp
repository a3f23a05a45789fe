#include <array>
#include <format>

#include "inference/networks/backbones/backbone.h"

namespace cropmap::inference {
namespace {

struct Stage {
  int width;
  int blocks;
  int stride;
  int depth;
};
/// All but the first, which has a block of another form.
constexpr std::array<Stage, 6> kStages{
    {{24, 2, 2, 0}, {32, 3, 2, 0}, {64, 4, 2, 1}, {96, 3, 1, 1}, {160, 3, 2, 2}, {320, 1, 1, 2}}};

Value clipped(Graph& graph, Value x, op::Convolution convolution) {
  convolution.activation = Activation::relu6;
  return graph.convolution({x}, std::move(convolution));
}

Value filtered(Graph& graph, Value x, const std::string& block, const char* norm, int stride) {
  return clipped(graph, x,
                 {.name = block + "conv_dw",
                  .outputs = x.channels,
                  .kernel = 3,
                  .stride = stride,
                  .norm = block + norm,
                  .depthwise = true});
}

Value inverted_residual(Graph& graph, Value x, const std::string& block, int outputs, int stride) {
  const Value wide = clipped(graph, x, {.name = block + "conv_pw", .outputs = 6 * x.channels, .norm = block + "bn1"});
  return graph.convolution({filtered(graph, wide, block, "bn2", stride)},
                           {.name = block + "conv_pwl",
                            .outputs = outputs,
                            .norm = block + "bn3",
                            .residual = outputs == x.channels ? std::optional(x) : std::nullopt});
}

Value descend(Graph& graph, Value x, int depth, int /*side*/) {
  const std::string prefix = kBackbonePrefix;
  if (depth == 0) {
    x = clipped(graph, x,
                {.name = prefix + "conv_stem", .outputs = 32, .kernel = 3, .stride = 2, .norm = prefix + "bn1"});
    const std::string block = prefix + "blocks.0.0.";
    x = graph.convolution({filtered(graph, x, block, "bn1", 1)},
                          {.name = block + "conv_pw", .outputs = 16, .norm = block + "bn2"});
  }
  for (int number = 0; const Stage& stage : kStages) {
    ++number;
    for (int block = 0; stage.depth == depth && block < stage.blocks; ++block) {
      x = inverted_residual(graph, x, std::format("{}blocks.{}.{}.", prefix, number, block), stage.width,
                            block == 0 ? stage.stride : 1);
    }
  }
  if (depth + 1 < Backbone::kDepths) return x;
  return clipped(graph, x, {.name = prefix + "conv_head", .outputs = 1280, .norm = prefix + "bn2"});
}

}  // namespace

std::vector<Backbone> mobilenets() {
  return {{.name = "mobilenetv2",
           .published_weights = "timm/mobilenetv2_100.ra_in1k",
           .descend = descend,
           .pool = mean_pool,
           .rate_share = 0.3}};
}

}  // namespace cropmap::inference
