#include <format>

#include "core/error.h"
#include "inference/networks/backbones/backbone.h"

namespace cropmap::inference {
namespace {

constexpr int kWindow = op::WindowAttention::kWindow;
/// The last map is then made of whole windows too.
constexpr int kSizeMultiple = 32 * kWindow;

Value normalised(Graph& graph, Value x, const std::string& name) { return graph.layer_norm(x, {name, 1e-5F}); }

/// `side` is that of the stage's output.
Value stage(Graph& graph, Value x, int number, int blocks, int side) {
  const std::string name = std::format("{}layers.{}", kBackbonePrefix, number);
  if (number > 0) {
    x = graph.convolution({normalised(graph, graph.add(op::MergePatches{2 * side}, {x}), name + ".downsample.norm")},
                          {.name = name + ".downsample.reduction", .outputs = 2 * x.channels});
  }
  for (int index = 0; index < blocks; ++index) {
    const std::string block = std::format("{}.blocks.{}", name, index);
    const Value projections = graph.convolution({normalised(graph, x, block + ".norm1")},
                                                {.name = block + ".attn.qkv", .outputs = 3 * x.channels, .bias = true});
    const int shift = index % 2 == 1 && side > kWindow ? kWindow / 2 : 0;
    x = graph.convolution({graph.window_attention(projections, {block + ".attn", side, shift})},
                          {.name = block + ".attn.proj", .outputs = x.channels, .bias = true, .residual = x});
    x = perceptron(graph, normalised(graph, x, block + ".norm2"), x, block, "");
  }
  return x;
}

template <int kWidth, int kMiddleBlocks>
Value descend(Graph& graph, Value x, int depth, int side) {
  if (side % kSizeMultiple != 0) throw InputError("Swin takes only sizes that are multiples of {}.", kSizeMultiple);
  const std::string prefix = kBackbonePrefix;
  if (depth == 0) {
    x = graph.convolution(
        {x}, {.name = prefix + "patch_embed.proj", .outputs = kWidth, .kernel = 4, .stride = 4, .bias = true});
    x = stage(graph, normalised(graph, x, prefix + "patch_embed.norm"), 0, 2, side / 4);
  }
  for (int halving = 0; halving < depth; ++halving) side /= 2;
  x = stage(graph, x, depth + 1, depth == 1 ? kMiddleBlocks : 2, side / 8);
  return depth + 1 < Backbone::kDepths ? x : normalised(graph, x, prefix + "norm");
}

}  // namespace

std::vector<Backbone> swins() {
  return {{.name = "swin-tiny",
           .published_weights = "timm/swin_tiny_patch4_window7_224.ms_in1k",
           .descend = descend<96, 6>,
           .pool = mean_pool,
           .size_multiple = kSizeMultiple,
           .rate_share = 0.05},
          {.name = "swin-base",
           .published_weights = "timm/swin_base_patch4_window7_224.ms_in22k_ft_in1k",
           .descend = descend<128, 18>,
           .pool = mean_pool,
           .size_multiple = kSizeMultiple,
           .rate_share = 0.05}};
}

}  // namespace cropmap::inference
