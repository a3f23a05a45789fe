#include "inference/torch/cpu_training.h"

#include <ATen/Parallel.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <torch/csrc/autograd/custom_function.h>

#include <cmath>

#include "core/wide.h"

namespace cropmap::inference {
namespace {

using std::int64_t;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// A channels-last map as rows of several pixels, so that loops are long even where channels are few. The rows are
/// shared out in a fixed number of parts, so sums do not depend on the threads.
struct Rows {
  static constexpr int64_t kParts = 16;

  int64_t channels;
  int64_t length;
  int64_t count;

  explicit Rows(const at::Tensor& x) : channels(x.size(1)), length(channels), count(x.numel() / channels) {
    for (; length < 256 && count % 2 == 0; count /= 2) length *= 2;
  }

  double pixels() const { return static_cast<double>(count * length) / static_cast<double>(channels); }

  /// Calls `visit(part, offset)` for each row.
  void each(const auto& visit) const {
    constexpr int64_t kWorthThreads = 1U << 14U;
    at::parallel_for(0, kParts, count * length < kWorthThreads ? kParts : 1, [&](int64_t first, int64_t end) {
      for (int64_t part = first; part < end; ++part) {
        for (int64_t row = count * part / kParts; row < count * (part + 1) / kParts; ++row) visit(part, row * length);
      }
    });
  }

  /// `of(channel)` along a row.
  std::vector<float> repeated(const auto& of) const {
    std::vector<float> row(length);
    for (int64_t i = 0; i < length; ++i) row[i] = i < channels ? static_cast<float>(of(i)) : row[i - channels];
    return row;
  }

  /// For each channel, from a row of sums for each part.
  std::vector<double> means(const std::vector<float>& sums) const {
    std::vector<double> totals(channels);
    for (const float* pixel = sums.data(); pixel < sums.data() + sums.size(); pixel += channels) {
      for (int64_t channel = 0; channel < channels; ++channel) totals[channel] += pixel[channel];
    }
    for (double& total : totals) total /= pixels();
    return totals;
  }
};

CROPMAP_WIDE void add_moments(const float* x, const float* origin, int64_t length, float* sums, float* squares) {
#pragma omp simd
  for (int64_t i = 0; i < length; ++i) {
    const float value = x[i] - origin[i];
    sums[i] += value;
    squares[i] += value * value;
  }
}

/// A value that is not a number stays one.
CROPMAP_WIDE void scale_and_clip(const float* x, const float* scale, const float* shift, const float* addend,
                                 float ceiling, int64_t length, float* out) {
#pragma omp simd
  for (int64_t i = 0; i < length; ++i) {
    const float value = (x[i] * scale[i]) + shift[i] + addend[i];
    out[i] = value < 0 ? 0 : std::min(value, ceiling);
  }
}

CROPMAP_WIDE void clip_and_add_gradient(const float* gradient, const float* y, const float* x, const float* mean,
                                        float ceiling, int64_t length, float* clipped, float* sums, float* products) {
#pragma omp simd
  for (int64_t i = 0; i < length; ++i) {
    const float own = gradient[i];
    const float above = y[i] > 0 ? own : 0;
    clipped[i] = y[i] < ceiling ? above : 0;
    sums[i] += clipped[i];
    products[i] += clipped[i] * (x[i] - mean[i]);
  }
}

CROPMAP_WIDE void combine(const float* first, const float* first_scale, const float* second, const float* second_scale,
                          const float* shift, int64_t length, float* out) {
#pragma omp simd
  for (int64_t i = 0; i < length; ++i) out[i] = (first[i] * first_scale[i]) + (second[i] * second_scale[i]) + shift[i];
}

struct NormAndRelu : torch::autograd::Function<NormAndRelu> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& bias, const std::optional<at::Tensor>& residual, const NormTensors* norm,
                            float ceiling) {
    const at::Tensor x = input.contiguous(kChannelsLast);
    const Rows rows(x);
    const auto* values = x.const_data_ptr<float>();
    // Measured from the first pixel, a large mean does not drown the variance.
    const std::vector<float> origin = rows.repeated([&](int64_t channel) { return values[channel]; });
    std::vector<float> sums(Rows::kParts * rows.length);
    std::vector<float> squares(sums.size());
    rows.each([&](int64_t part, int64_t at) {
      add_moments(values + at, origin.data(), rows.length, &sums[part * rows.length], &squares[part * rows.length]);
    });

    const std::vector<double> offsets = rows.means(sums);
    const std::vector<double> mean_squares = rows.means(squares);
    const at::Tensor statistics = at::empty({2, rows.channels}, at::kFloat);
    auto* mean = statistics.data_ptr<float>();
    float* inverse_deviation = mean + rows.channels;
    auto* running_mean = norm->running_mean.data_ptr<float>();
    auto* running_variance = norm->running_variance.data_ptr<float>();
    for (int64_t channel = 0; channel < rows.channels; ++channel) {
      const double variance = std::max(mean_squares[channel] - (offsets[channel] * offsets[channel]), 0.0);
      const double unbiased = variance * rows.pixels() / std::max(1.0, rows.pixels() - 1);
      mean[channel] = static_cast<float>(origin[channel] + offsets[channel]);
      inverse_deviation[channel] = static_cast<float>(1 / std::sqrt(variance + kNormEpsilon));
      running_mean[channel] += static_cast<float>(kNormMomentum * (mean[channel] - running_mean[channel]));
      running_variance[channel] += static_cast<float>(kNormMomentum * (unbiased - running_variance[channel]));
    }

    const auto* gains = weight.const_data_ptr<float>();
    const auto* biases = bias.const_data_ptr<float>();
    const std::vector<float> scale =
        rows.repeated([&](int64_t channel) { return gains[channel] * inverse_deviation[channel]; });
    const std::vector<float> shift =
        rows.repeated([&](int64_t channel) { return biases[channel] - (mean[channel] * scale[channel]); });
    const std::vector<float> zeros(rows.length);
    const at::Tensor addend = residual ? residual->contiguous(kChannelsLast) : at::Tensor();
    const float* added = residual ? addend.const_data_ptr<float>() : nullptr;
    at::Tensor y = at::empty_like(x, kChannelsLast);
    auto* out = y.data_ptr<float>();
    rows.each([&](int64_t /*part*/, int64_t at) {
      scale_and_clip(values + at, scale.data(), shift.data(), added != nullptr ? added + at : zeros.data(), ceiling,
                     rows.length, out + at);
    });
    context->save_for_backward({x, y, weight, statistics});
    context->saved_data["has_residual"] = residual.has_value();
    context->saved_data["ceiling"] = ceiling;
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Rows rows(saved[0]);
    const auto* x = saved[0].const_data_ptr<float>();
    const auto* y = saved[1].const_data_ptr<float>();
    const auto* gains = saved[2].const_data_ptr<float>();
    const auto* mean = saved[3].const_data_ptr<float>();
    const float* inverse_deviation = mean + rows.channels;
    const at::Tensor incoming = gradients[0].contiguous(kChannelsLast);
    const auto* gradient = incoming.const_data_ptr<float>();
    const at::Tensor of_sum = at::empty_like(saved[0], kChannelsLast);
    auto* clipped = of_sum.data_ptr<float>();
    const std::vector<float> means = rows.repeated([&](int64_t channel) { return mean[channel]; });
    std::vector<float> sums(Rows::kParts * rows.length);
    std::vector<float> products(sums.size());
    const auto ceiling = static_cast<float>(context->saved_data["ceiling"].toDouble());
    rows.each([&](int64_t part, int64_t at) {
      clip_and_add_gradient(gradient + at, y + at, x + at, means.data(), ceiling, rows.length, clipped + at,
                            &sums[part * rows.length], &products[part * rows.length]);
    });

    const std::vector<double> mean_gradient = rows.means(sums);
    const std::vector<double> mean_product = rows.means(products);
    const at::Tensor of_weight = at::empty({rows.channels}, at::kFloat);
    const at::Tensor of_bias = at::empty({rows.channels}, at::kFloat);
    std::ranges::transform(mean_gradient, of_bias.data_ptr<float>(),
                           [&](double value) { return static_cast<float>(value * rows.pixels()); });
    std::ranges::transform(
        mean_product, std::span(inverse_deviation, mean_product.size()), of_weight.data_ptr<float>(),
        [&](double value, float inverse) { return static_cast<float>(value * rows.pixels() * inverse); });
    const std::vector<float> scale =
        rows.repeated([&](int64_t channel) { return gains[channel] * inverse_deviation[channel]; });
    const std::vector<float> slope = rows.repeated([&](int64_t channel) {
      return -scale[channel] * mean_product[channel] * inverse_deviation[channel] * inverse_deviation[channel];
    });
    const std::vector<float> shift = rows.repeated(
        [&](int64_t channel) { return -(scale[channel] * mean_gradient[channel]) - (slope[channel] * mean[channel]); });
    const bool has_residual = context->saved_data["has_residual"].toBool();
    const at::Tensor of_x = has_residual ? at::empty_like(of_sum) : of_sum;
    auto* out = of_x.data_ptr<float>();
    rows.each([&](int64_t /*part*/, int64_t at) {
      combine(clipped + at, scale.data(), x + at, slope.data(), shift.data(), rows.length, out + at);
    });
    return {of_x, of_weight, of_bias, has_residual ? of_sum : at::Tensor(), {}, {}};
  }
};

/// The whole batch as one map.
at::Tensor convolve_pixels(const at::Tensor& x, const at::Tensor& kernel, const at::Tensor& bias) {
  const at::Tensor joined = x.permute({0, 2, 3, 1}).reshape({1, 1, -1, x.size(1)}).permute({0, 3, 1, 2});
  return at::conv2d(joined, kernel, bias)
      .permute({0, 2, 3, 1})
      .reshape({x.size(0), x.size(2), x.size(3), -1})
      .permute({0, 3, 1, 2});
}

}  // namespace

at::Tensor norm_and_relu(const at::Tensor& x, const NormTensors& norm, const at::Tensor& residual, float ceiling) {
  return NormAndRelu::apply(x, norm.weight, norm.bias, residual.defined() ? std::optional(residual) : std::nullopt,
                            &norm, ceiling);
}

at::Tensor convolve_on_cpu(const at::Tensor& x, const at::Tensor& kernel, const at::Tensor& bias,
                           const op::Convolution& op) {
  if (op.depthwise) return at::conv2d(x, kernel, bias, op.stride, op.padding(), op.dilation, op.groups());
  const int64_t side = x.size(2) == x.size(3) ? x.size(2) : INT32_MAX;
  if (side <= 4 && op.kernel == 1 && op.stride == 1) return convolve_pixels(x, kernel, bias);
  if (side <= op.stride && op.kernel == 3 && op.padding() == 1) {
    // One pixel comes out, and the other taps meet only padding.
    const auto in_one_pixel = [](const at::Tensor& map) {
      return map.permute({0, 2, 3, 1}).reshape({map.size(0), -1, 1, 1});
    };
    return convolve_pixels(in_one_pixel(x), in_one_pixel(kernel.narrow(2, 1, side).narrow(3, 1, side)), bias);
  }
  if (side < op.kernel)
    return at::conv2d(at::constant_pad_nd(x, std::vector<int64_t>(4, op.padding())), kernel, bias, op.stride,
                      at::IntArrayRef{0}, op.dilation);
  return at::conv2d(x, kernel, bias, op.stride, op.padding(), op.dilation);
}

}  // namespace cropmap::inference
