#include "inference/cpu/steps.h"

#include <algorithm>
#include <cmath>

#include "inference/cpu/attention_mix.h"
#include "inference/cpu/convolution.h"
#include "inference/cpu/passes.h"
#include "inference/cpu/pixel_passes.h"
#include "inference/cpu/plain_passes.h"
#include "inference/cpu/rounding.h"

namespace cropmap::inference::cpu {
namespace {

/// For a step without weights.
std::function<Kernel()> ready(Kernel kernel) {
  return [kernel = std::move(kernel)] { return kernel; };
}

Kernel compile_pyramid(const op::PyramidPool& op, Extent extent, const Weights& weights) {
  const std::size_t count = extent.channels / 4;
  std::vector<std::vector<float>> filters;
  for (int quarter = 0; quarter < op::PyramidPool::kFiltered; ++quarter) {
    const std::vector<float>& stored = weights.at(op.filter(quarter)).values;
    const std::size_t taps = stored.size() / count;
    std::vector<float>& by_tap = filters.emplace_back(stored.size());
    for (std::size_t i = 0; i < stored.size(); ++i) by_tap[(i % taps * count) + (i / taps)] = stored[i];
  }
  filters.emplace_back(count, 1.0F);
  return [=, norm = fold_norm(weights, op.norm())](const Operands& operands) {
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int kernel = quarter < op::PyramidPool::kFiltered ? op::PyramidPool::kernel(quarter) : 1;
      filtered_means(operands.in[0] + (quarter * count), extent, count, filters[quarter].data(), kernel,
                     operands.out + (quarter * count));
    }
    for (std::size_t i = 0; i < extent.channels; ++i)
      operands.out[i] = (operands.out[i] * norm.scale[i]) + norm.shift[i];
  };
}

Kernel compile_convolution(ConvolutionTask task, const Model& model, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::rounded_to_fp16) {
    round_to_half(task.folded.kernel.values);
    round_to_half(task.folded.bias);
  }
  const auto range = model.precision.ranges.find(task.shape.name);
  const bool in_bytes =
      arithmetic == Arithmetic::int8 || (arithmetic == Arithmetic::int8_or_winograd && winograd_patch(task) < 4);
  return in_bytes && range != model.precision.ranges.end() ? compile_int8(std::move(task), range->second)
                                                           : compile_float(task);
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function in a returned aggregate
/// The CPU form of each operation.
struct Planner {
  const Node& node;
  const std::vector<Extent>& reads;
  bool is_read;
  const Model& model;
  Arithmetic arithmetic;
  const Weights& weights = model.weights;
  Extent x = reads.front();

  Step operator()(const op::Input& /*op*/) const {
    return {x, ready([](const Operands& /*operands*/) {})};
  }

  Step operator()(const op::Convolution& op) const {
    const std::vector inputs(reads.begin(), reads.begin() + std::ssize(node.inputs));
    // Storing part of a vector for each pixel takes longer than computing all of it.
    op::Convolution shape = op;
    if (!is_read && !op.residual) shape.outputs = round_up(op.outputs, 8);
    const auto compile = [&op, &model = model, shape, inputs, arithmetic = arithmetic] {
      FoldedConvolution folded = fold(model.weights, op);
      folded.kernel.values.resize(folded.kernel.values.size() / op.outputs * shape.outputs);
      folded.kernel.shape[0] = shape.outputs;
      folded.bias.resize(shape.outputs);
      return compile_convolution({shape, std::move(folded), inputs}, model, arithmetic);
    };
    return {output_extent(shape, x), compile, op.residual ? std::optional(inputs.size()) : std::nullopt};
  }

  Step operator()(const op::UpConvolution& op) const {
    const Extent extent{2 * x.height, 2 * x.width, static_cast<std::size_t>(node.channels)};
    const op::Convolution grouped{.name = {}, .outputs = 4 * node.channels, .activation = Activation::relu};
    const auto compile = [&op, &model = model, x = x, grouped, arithmetic = arithmetic]() -> Kernel {
      return [convolve = compile_convolution({grouped, fold(model.weights, op), {x}}, model, arithmetic),
              extent = output_extent(grouped, x)](const Operands& operands) {
        float* const pixels = operands.workbench.floats(extent.size());
        convolve({operands.in, pixels, operands.workbench});
        spread_pixels(pixels, extent, 2, operands.out);
      };
    };
    return {extent, compile};
  }

  /// For the kernels that take one map and nothing else.
  Step unary(Extent extent, void (*kernel)(const float*, Extent, float*)) const {
    return {extent, ready([kernel, x = x](const Operands& operands) { kernel(operands.in[0], x, operands.out); })};
  }

  Step operator()(const op::MaxPool& /*op*/) const {
    return unary({(x.height + 1) / 2, (x.width + 1) / 2, x.channels}, max_pool);
  }
  Step operator()(const op::Mean& /*op*/) const { return unary({1, 1, x.channels}, mean); }
  Step operator()(const op::StripPool& /*op*/) const { return unary({x.height + x.width, 1, x.channels}, pool_strips); }

  Step operator()(const op::Upsample& /*op*/) const {
    const bool adds = reads.size() == 2;
    const auto run = [adds, x = x](const Operands& operands) {
      upsample(operands.in[0], x, adds ? operands.in[1] : nullptr, operands.out);
    };
    return {{2 * x.height, 2 * x.width, x.channels}, ready(run), adds ? std::optional(1UL) : std::nullopt};
  }

  Step operator()(const op::Scale& /*op*/) const {
    const auto kernel = reads[1].channels == 1 ? scale_pixels : scale_channels;
    return {x, ready([kernel, x = x](const Operands& operands) {
              kernel(operands.in[0], x, operands.in[1], operands.out);
            }),
            0};
  }

  Step operator()(const op::StripScale& /*op*/) const {
    const auto run = [x = x](const Operands& operands) {
      scale_strips(operands.in[0], x, operands.in[1], operands.in[2] + (x.height * x.channels), operands.out);
    };
    return {x, ready(run), 0};
  }

  Step operator()(const op::DoubleSoftmax& /*op*/) const {
    const auto run = [x = x](const Operands& operands) {
      double_softmax(operands.in[0], x, op::DoubleSoftmax::kEpsilon, operands.out);
    };
    return {x, ready(run), 0};
  }

  Step operator()(const op::PyramidPool& op) const {
    return {{1, 1, x.channels}, ready(compile_pyramid(op, x, weights))};
  }

  Step operator()(const op::ChannelMix& op) const {
    const auto run = [taps = weights.at(op.name + ".weight").values,
                      channels = node.channels](const Operands& operands) {
      const int reach = static_cast<int>(taps.size() / 2);
      for (int channel = 0; channel < channels; ++channel) {
        float sum = 0;
        for (int other = std::max(0, channel - reach); other <= std::min(channels - 1, channel + reach); ++other) {
          sum += taps[other - channel + reach] * operands.in[0][other];
        }
        operands.out[channel] = 1 / (1 + std::exp(-sum));
      }
    };
    return {x, ready(run)};
  }

  Step operator()(const op::AttentionMix& op) const {
    return {{x.height, x.width, x.channels / 3}, ready(compile_attention_mix(op, weights))};
  }

  Extent same_pixels() const { return {x.height, x.width, static_cast<std::size_t>(node.channels)}; }

  Step operator()(const op::Softmax& /*op*/) const { return unary(x, softmax_of_channels); }
  Step operator()(const op::Reconstruct& /*op*/) const { return unary(x, reconstruct); }
  Step operator()(const op::Silu& /*op*/) const { return unary(x, silu); }
  Step operator()(const op::Splines& /*op*/) const { return unary(same_pixels(), splines); }
  Step operator()(const op::MeanTimesMax& /*op*/) const { return unary(same_pixels(), mean_times_max); }
  Step operator()(const op::MergePatches& /*op*/) const {
    return unary({x.height / 2, x.width / 2, 4 * x.channels}, merge_patches);
  }
  Step operator()(const op::Spread& /*op*/) const {
    static constexpr std::size_t kSide = op::Spread::kSide;
    return unary({kSide * x.height, kSide * x.width, same_pixels().channels},
                 [](const float* in, Extent extent, float* out) { spread_pixels(in, extent, kSide, out); });
  }

  Step operator()(const op::Add& /*op*/) const {
    const auto run = [size = x.size()](const Operands& operands) {
      std::transform(operands.in[0], operands.in[0] + size, operands.in[1], operands.out, std::plus{});
    };
    return {x, ready(run), 0};
  }

  Step operator()(const op::Concatenate& /*op*/) const {
    const auto run = [reads = reads, channels = node.channels](const Operands& operands) {
      for (std::size_t input = 0, first = 0; const Extent& extent : reads) {
        copy_channels(operands.in[input++], extent, extent.channels, operands.out + first, channels);
        first += extent.channels;
      }
    };
    return {same_pixels(), ready(run)};
  }

  Step operator()(const op::Slice& op) const {
    const auto run = [op, x = x, count = node.channels](const Operands& operands) {
      copy_channels(operands.in[0] + op.first, x, count, operands.out, count);
    };
    return {same_pixels(), ready(run)};
  }

  Step operator()(const op::LayerNorm& op) const {
    const auto run = [x = x, epsilon = op.epsilon, scale = weights.at(op.name + ".weight").values,
                      shift = weights.at(op.name + ".bias").values](const Operands& operands) {
      layer_norm(operands.in[0], x, scale.data(), shift.data(), epsilon, operands.out);
    };
    return {x, ready(run), 0};
  }

  Step operator()(const op::StripFactors& op) const {
    return {same_pixels(), ready([op](const Operands& operands) { strip_factors(op, operands.in[0], operands.out); })};
  }

  Step operator()(const op::WindowAttention& op) const {
    const Windows windows = windows_of(op);
    const auto run = [x = x, windows,
                      biases = position_biases(windows, weights.at(op.bias_table()))](const Operands& operands) {
      attend_in_windows(operands.in[0], x, windows, biases, operands.out);
    };
    return {same_pixels(), ready(run)};
  }
};
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace

Step make_step(const Node& node, const std::vector<Extent>& reads, bool is_read, const Model& model,
               Arithmetic arithmetic) {
  const std::size_t count = reads.front().count;
  if (count == 1 || std::holds_alternative<op::Convolution>(node.operation))
    return std::visit(Planner{node, reads, is_read, model, arithmetic}, node.operation);

  std::vector<Extent> singles(reads.size());
  std::ranges::transform(reads, singles.begin(), &Extent::single);
  Step step = std::visit(Planner{node, singles, is_read, model, arithmetic}, node.operation);
  step.compile = [compile = step.compile, singles, count, size = step.extent.size()]() -> Kernel {
    return [kernel = compile(), singles, count, size](const Operands& operands) {
      std::vector<const float*> in(operands.in.size());
      for (std::size_t map = 0; map < count; ++map) {
        for (std::size_t i = 0; i < in.size(); ++i) in[i] = operands.in[i] + (map * singles[i].size());
        kernel({in, operands.out + (map * size), operands.workbench});
      }
    };
  };
  step.extent.count = count;
  return step;
}

}  // namespace cropmap::inference::cpu
