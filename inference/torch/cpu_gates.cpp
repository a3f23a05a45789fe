#include "inference/torch/cpu_gates.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include "core/wide.h"

namespace cropmap::inference {
namespace {

using std::int64_t;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// Calls `visit(map, pixel, offset)` for each pixel of a batch. One thread has all of a map, so its sums keep their
/// order.
void each_pixel(const at::Tensor& x, const auto& visit) {
  const int64_t channels = x.size(1);
  const int64_t area = x.size(2) * x.size(3);
  at::parallel_for(0, x.size(0), 1, [&](int64_t first, int64_t end) {
    for (int64_t map = first; map < end; ++map) {
      for (int64_t pixel = map * area; pixel < (map + 1) * area; ++pixel) visit(map, pixel, pixel * channels);
    }
  });
}

CROPMAP_WIDE void back_through_channels(const float* gradient, const float* x, const float* factors, int64_t count,
                                        float* of_x, float* of_factors) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    of_x[i] = gradient[i] * factors[i];
    of_factors[i] += gradient[i] * x[i];
  }
}

CROPMAP_WIDE float back_through_pixel(const float* gradient, const float* x, float factor, int64_t count, float* of_x) {
  float of_factor = 0;
#pragma omp simd reduction(+ : of_factor)
  for (int64_t i = 0; i < count; ++i) {
    of_x[i] = gradient[i] * factor;
    of_factor += gradient[i] * x[i];
  }
  return of_factor;
}

struct Scale : torch::autograd::Function<Scale> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& factors) {
    context->save_for_backward({x, factors});
    return x * factors;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor map = saved[0].contiguous(kChannelsLast);
    const at::Tensor gate = saved[1].contiguous();
    const at::Tensor incoming = gradients[0].contiguous(kChannelsLast);
    const at::Tensor of_map = at::empty_like(map, kChannelsLast);
    const at::Tensor of_gate = at::zeros(gate.sizes(), at::kFloat);
    const int64_t channels = map.size(1);
    const bool by_pixel = gate.size(1) == 1;
    each_pixel(map, [&, x = map.const_data_ptr<float>(), factors = gate.const_data_ptr<float>(),
                     gradient = incoming.const_data_ptr<float>(), of_x = of_map.data_ptr<float>(),
                     of_factors = of_gate.data_ptr<float>()](int64_t number, int64_t pixel, int64_t at) {
      if (by_pixel) {
        of_factors[pixel] = back_through_pixel(gradient + at, x + at, factors[pixel], channels, of_x + at);
      } else {
        back_through_channels(gradient + at, x + at, factors + (number * channels), channels, of_x + at,
                              of_factors + (number * channels));
      }
    });
    return {of_map, of_gate};
  }
};

CROPMAP_WIDE std::pair<float, float> mean_and_max(const float* x, int64_t count) {
  float sum = 0;
  float peak = x[0];
#pragma omp simd reduction(+ : sum) reduction(max : peak)
  for (int64_t i = 0; i < count; ++i) {
    sum += x[i];
    peak = x[i] > peak ? x[i] : peak;
  }
  return {sum / static_cast<float>(count), peak};
}

/// Channels that tie for the maximum each get all of its gradient. After a ReLU they tie only where all are zero.
CROPMAP_WIDE void back_through_mean_and_max(const float* x, int64_t count, float gradient, float* of_x) {
  const auto [mean, peak] = mean_and_max(x, count);
  const float of_each = gradient * peak / static_cast<float>(count);
  const float of_peak = of_each + (gradient * mean);
  const float highest = peak;
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) of_x[i] = x[i] == highest ? of_peak : of_each;
}

struct MeanTimesMax : torch::autograd::Function<MeanTimesMax> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input) {
    const at::Tensor map = input.contiguous(kChannelsLast);
    at::Tensor products = at::empty({map.size(0), 1, map.size(2), map.size(3)}, at::kFloat);
    each_pixel(map, [x = map.const_data_ptr<float>(), out = products.data_ptr<float>(), channels = map.size(1)](
                        int64_t, int64_t pixel, int64_t at) {
      const auto [mean, peak] = mean_and_max(x + at, channels);
      out[pixel] = mean * peak;
    });
    context->save_for_backward({map});
    return products;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const at::Tensor map = context->get_saved_variables()[0];
    const at::Tensor incoming = gradients[0].contiguous();
    const at::Tensor of_map = at::empty_like(map, kChannelsLast);
    each_pixel(map, [x = map.const_data_ptr<float>(), gradient = incoming.const_data_ptr<float>(),
                     of_x = of_map.data_ptr<float>(), channels = map.size(1)](int64_t, int64_t pixel, int64_t at) {
      back_through_mean_and_max(x + at, channels, gradient[pixel], of_x + at);
    });
    return {of_map};
  }
};

}  // namespace

at::Tensor scale_on_cpu(const at::Tensor& x, const at::Tensor& factors) { return Scale::apply(x, factors); }

at::Tensor mean_times_max_on_cpu(const at::Tensor& x) { return MeanTimesMax::apply(x); }

}  // namespace cropmap::inference
