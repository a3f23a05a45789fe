#include "inference/cpu/convolution.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <utility>

#include "inference/cpu/rounding.h"

namespace cropmap::inference::cpu {
namespace {

std::array<std::int64_t, 5> strides_of(const Array& kernel) {
  const std::int64_t side = kernel.shape[2];
  // Only a depthwise convolution has groups, each of one output.
  return {side * side, kernel.shape[1] * side * side, side * side, side, 1};
}

void start_from_residual(const Operands& operands, std::size_t size) {
  if (operands.in.back() != operands.out) std::copy_n(operands.in.back(), size, operands.out);
}

struct Rounding {
  /// What a unit of the rounded weights is worth.
  float scale;
  /// What the rounding takes from the output, on average.
  float mean_loss;
};

/// One output's weights, for inputs that have been multiplied by `factors`.
Rounding round_weights(std::span<const float> weights, const std::vector<float>& factors,
                       const std::vector<float>& means, std::int8_t* out) {
  // Without VNNI, two products are added in 16 bits, and 2 x 255 x 64 is the most that cannot saturate them. With
  // that limit everywhere, every processor gives the sums that were validated. A carry may add one.
  constexpr float kLargestWeight = 63;
  const std::size_t taps = weights.size() / factors.size();
  float peak = 1e-30F;
  for (std::size_t channel = 0; channel < factors.size(); ++channel) {
    float own = 0;
    for (const float weight : weights.subspan(channel * taps, taps)) own = std::max(own, std::abs(weight));
    peak = std::max(peak, own / factors[channel]);
  }
  Rounding rounding{peak / kLargestWeight, 0};
  for (std::size_t channel = 0; channel < factors.size(); ++channel) {
    // Neighbouring pixels are alike, so what is rounded is the running sum of a channel's taps.
    const float unit = rounding.scale * factors[channel];
    const float per_unit = 1 / unit;
    float exact = 0;
    long rounded = 0;
    for (const float weight : weights.subspan(channel * taps, taps)) {
      exact += weight * per_unit;
      const long before = std::exchange(rounded, std::lrint(exact));
      *out++ = static_cast<std::int8_t>(rounded - before);
    }
    rounding.mean_loss += (exact - static_cast<float>(rounded)) * unit * means[channel];
  }
  return rounding;
}

class Int8Convolution {
 public:
  Int8Convolution(ConvolutionTask task, const InputRange& range)
      : task_(std::move(task)), factors_(input_factors(range)), convolution_(pack(range)) {}

  void run(const Operands& operands) const {
    // Clipping a few stray values does no harm. More of them mean ground unlike any that was calibrated on.
    constexpr std::size_t kValuesPerStray = 10'000;
    const Extent joined = task_.joined();
    std::uint8_t* bytes = operands.workbench.bytes(joined.size());
    std::size_t strays = 0;
    for (std::size_t input = 0, channel = 0; const Extent& extent : task_.inputs) {
      strays += quantise(operands.in[input++], extent, &factors_[channel], bytes + channel, joined.channels);
      channel += extent.channels;
    }
    if (strays > joined.size() / kValuesPerStray) {
      std::call_once(compiled_, [&] { in_floats_ = compile_float(task_); });
      in_floats_(operands);
      return;
    }
    if (task_.shape.residual) start_from_residual(operands, task_.output().size());
    convolution_.run(bytes, operands.out, operands.workbench.for_library());
  }

 private:
  /// From each channel's values to bytes. A channel that was nearly idle in calibration may not be so elsewhere.
  static std::vector<float> input_factors(const InputRange& range) {
    constexpr float kHeadroom = 1.25F;
    const float least = std::max(std::ranges::max(range.highest) / 8, 1e-6F);
    std::vector<float> factors;
    factors.reserve(range.highest.size());
    for (const float highest : range.highest) factors.push_back(255 / (kHeadroom * std::max(highest, least)));
    return factors;
  }

  DirectConvolution pack(const InputRange& range) const {
    const Array& kernel = task_.folded.kernel;
    const std::size_t depth = kernel.values.size() / task_.shape.outputs;
    std::vector<std::int8_t> bytes(kernel.values.size());
    DirectConvolution::Filters filters{
        .values = bytes.data(), .strides = strides_of(kernel), .bias = task_.folded.bias};
    for (std::size_t output = 0; output < filters.bias.size(); ++output) {
      const Rounding rounding =
          round_weights({&kernel.values[output * depth], depth}, factors_, range.mean, &bytes[output * depth]);
      filters.scales.push_back(rounding.scale);
      // Left alone, this shift would push whole classes one way, and move their hectares.
      filters.bias[output] += rounding.mean_loss;
    }
    return {task_.shape, task_.joined(), std::move(filters)};
  }

  ConvolutionTask task_;
  std::vector<float> factors_;
  DirectConvolution convolution_;
  mutable std::once_flag compiled_;
  mutable Kernel in_floats_;
};

}  // namespace

Kernel compile_direct(const ConvolutionTask& task) {
  // Each input has its own slice of the weights, and adds its share to the output.
  std::vector<DirectConvolution> parts;
  const float* slice = task.folded.kernel.values.data();
  for (const Extent& input : task.inputs) {
    const bool last = &input == &task.inputs.back();
    op::Convolution shape = task.shape;
    if (!parts.empty()) shape.residual = Value{};
    if (!last) shape.activation = Activation::none;
    parts.emplace_back(shape, input,
                       DirectConvolution::Filters{.values = slice,
                                                  .strides = strides_of(task.folded.kernel),
                                                  .groups = shape.groups(),
                                                  .bias = last ? task.folded.bias : std::vector<float>()});
    slice += input.channels * shape.kernel * shape.kernel;
  }
  return [parts, residual = task.shape.residual.has_value(), size = task.output().size()](const Operands& operands) {
    if (residual) start_from_residual(operands, size);
    for (std::size_t i = 0; i < parts.size(); ++i)
      parts[i].run(operands.in[i], operands.out, operands.workbench.for_library());
  };
}

Kernel compile_float(const ConvolutionTask& task) {
  return winograd_patch(task) > 0 ? compile_winograd(task) : compile_direct(task);
}

Kernel compile_int8(ConvolutionTask task, const InputRange& range) {
  return [convolution = std::make_shared<Int8Convolution>(std::move(task), range)](const Operands& operands) {
    convolution->run(operands);
  };
}

}  // namespace cropmap::inference::cpu
