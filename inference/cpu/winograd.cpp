#include <algorithm>
#include <memory>

#include "inference/cpu/convolution.h"
#include "inference/cpu/winograd_transforms.h"

namespace cropmap::inference::cpu {
namespace {

/// Along one axis. With a dilation, that many patches interleave.
std::vector<std::size_t> patch_starts(std::size_t length, std::size_t side, std::size_t spacing) {
  std::vector<std::size_t> starts;
  for (std::size_t start = 0; start < length; ++start) {
    if (start % (side * spacing) < spacing) starts.push_back(start);
  }
  return starts;
}

std::vector<Patches::Corner> patch_corners(Extent extent, std::size_t side, std::size_t spacing) {
  std::vector<Patches::Corner> corners;
  const std::vector<std::size_t> columns = patch_starts(extent.width, side, spacing);
  for (const std::size_t row : patch_starts(extent.height, side, spacing)) {
    for (const std::size_t column : columns) corners.push_back({row, column});
  }
  return corners;
}

/// Few enough patches to stay in the cache between the three stages, and enough to pay for reading the weights.
std::size_t round_size(std::size_t patches) {
  constexpr std::size_t kMost = 96;
  const std::size_t rounds = (patches + kMost - 1) / kMost;
  return (patches + rounds - 1) / rounds;
}

class Winograd {
 public:
  explicit Winograd(const ConvolutionTask& task)
      : shape_(task.shape),
        inputs_(task.inputs),
        channels_(task.joined().channels),
        output_(task.output()),
        bias_(task.folded.bias),
        side_(winograd_patch(task)),
        points_((side_ + 2) * (side_ + 2)),
        corners_(patch_corners(output_, side_, shape_.dilation)),
        round_(round_size(corners_.size())),
        products_(pack(task.folded.kernel)) {}

  void run(const Operands& operands) const {
    float* const transformed = operands.workbench.floats(round_ * points_ * (channels_ + output_.channels));
    float* const products = transformed + (round_ * points_ * channels_);
    const Finish finish{bias_.data(), shape_.residual ? operands.in.back() : nullptr,
                        shape_.activation == Activation::relu};
    for (std::size_t first = 0; first < corners_.size(); first += round_) {
      const Patches patches{side_, static_cast<std::size_t>(shape_.dilation),
                            std::span(corners_).subspan(first, std::min(round_, corners_.size() - first))};
      for (std::size_t input = 0, channel = 0; const Extent& extent : inputs_) {
        transform_inputs(operands.in[input++], extent, patches, transformed + channel, channels_);
        channel += extent.channels;
      }
      products_.run(transformed, products, operands.workbench.for_library());
      transform_outputs(products, patches, finish, output_, operands.out);
    }
  }

 private:
  /// A matrix product for each point is a 1 x 1 convolution over the patches, with a group for each point.
  DirectConvolution pack(const Array& kernel) const {
    const std::size_t pairs = channels_ * output_.channels;
    // Planes a power of two apart would all fall into one set of the cache.
    const std::size_t plane = pairs + 16;
    const auto filters = hwy::AllocateAligned<float>(points_ * plane);
    transform_filters(kernel.values.data(), pairs, side_, filters.get(), plane);
    return {{.name = {}, .outputs = static_cast<int>(points_ * output_.channels)},
            {1, round_, points_ * channels_},
            {.values = filters.get(),
             .strides = {static_cast<std::int64_t>(plane), static_cast<std::int64_t>(channels_), 1, 1, 1},
             .groups = static_cast<int>(points_)}};
  }

  op::Convolution shape_;
  std::vector<Extent> inputs_;
  std::size_t channels_;
  Extent output_;
  std::vector<float> bias_;
  std::size_t side_;
  std::size_t points_;
  std::vector<Patches::Corner> corners_;
  std::size_t round_;
  DirectConvolution products_;
};

}  // namespace

int winograd_patch(const ConvolutionTask& task) {
  if (task.inputs.front().count > 1) return 0;
  const op::Convolution& shape = task.shape;
  const bool fits = shape.kernel == 3 && shape.stride == 1 && !shape.depthwise && shape.activation <= Activation::relu;
  const Extent input = task.joined();
  if (!fits || std::min<std::size_t>(input.channels, shape.outputs) < 16) return 0;
  // The transformed weights are up to four times as large, and with few patches the time goes into reading them.
  constexpr std::size_t kFewestPatches = 12;
  for (const int side : {4, 2}) {
    if (input.pixels() >= kFewestPatches * side * side) return side;
  }
  return 0;
}

Kernel compile_winograd(const ConvolutionTask& task) {
  return [winograd = std::make_shared<Winograd>(task)](const Operands& operands) { winograd->run(operands); };
}

}  // namespace cropmap::inference::cpu
