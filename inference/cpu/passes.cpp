#include "inference/cpu/passes.h"

#include <algorithm>
#include <limits>
#include <vector>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inference/cpu/passes.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include "inference/cpu/lanes-inl.h"
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace cropmap::inference::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE void multiply(const float* x, size_t count, float factor, float* out) {
  assign(out, count, [=](auto d, size_t i) HWY_ATTR { return hn::Mul(hn::LoadU(d, x + i), hn::Set(d, factor)); });
}

HWY_INLINE void accumulate(const float* x, size_t count, float* sums) {
  assign(sums, count, [=](auto d, size_t i) HWY_ATTR { return hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, x + i)); });
}

HWY_INLINE void maximum(const float* x, const float* y, size_t count, float* out) {
  assign(out, count, [=](auto d, size_t i) HWY_ATTR { return hn::Max(hn::LoadU(d, x + i), hn::LoadU(d, y + i)); });
}

/// exp(x - peak). The floor keeps results clear of the slow subnormal range.
HWY_INLINE void exponentiate(const float* x, const float* peaks, size_t count, float* out) {
  assign(out, count, [=](auto d, size_t i) HWY_ATTR {
    const auto exponent = hn::Sub(hn::LoadU(d, x + i), hn::LoadU(d, peaks + i));
    const auto floor = hn::Set(d, -60.0F);
    return hn::Exp(d, hn::IfThenElse(hn::Lt(exponent, floor), floor, exponent));
  });
}

/// The mean of `count` vectors of `length` floats that follow each other.
HWY_INLINE void average(const float* x, size_t count, size_t length, float* out) {
  std::fill_n(out, length, 0.0F);
  for (size_t k = 0; k < count; ++k) accumulate(x + (k * length), length, out);
  multiply(out, length, 1.0F / static_cast<float>(count), out);
}

void scale_channels(const float* x, Extent extent, const float* factors, float* out) {
  for (size_t at = 0; at < extent.size(); at += extent.channels) {
    assign(out + at, extent.channels,
           [=](auto d, size_t i) HWY_ATTR { return hn::Mul(hn::LoadU(d, x + at + i), hn::LoadU(d, factors + i)); });
  }
}

void scale_pixels(const float* x, Extent extent, const float* factors, float* out) {
  for (size_t pixel = 0; pixel < extent.pixels(); ++pixel) {
    multiply(x + (pixel * extent.channels), extent.channels, factors[pixel], out + (pixel * extent.channels));
  }
}

void scale_strips(const float* x, Extent extent, const float* row_factors, const float* column_factors, float* out) {
  for (size_t row = 0; row < extent.height; ++row, row_factors += extent.channels) {
    for (size_t column = 0; column < extent.row_size(); column += extent.channels) {
      const size_t at = (row * extent.row_size()) + column;
      assign(out + at, extent.channels, [=](auto d, size_t i) HWY_ATTR {
        return hn::Mul(hn::Mul(hn::LoadU(d, x + at + i), hn::LoadU(d, row_factors + i)),
                       hn::LoadU(d, column_factors + column + i));
      });
    }
  }
}

void pool_strips(const float* x, Extent extent, float* out) {
  float* columns = out + (extent.height * extent.channels);
  std::fill_n(columns, extent.row_size(), 0.0F);
  for (size_t row = 0; row < extent.height; ++row, x += extent.row_size()) {
    average(x, extent.width, extent.channels, out + (row * extent.channels));
    accumulate(x, extent.row_size(), columns);
  }
  multiply(columns, extent.row_size(), 1.0F / static_cast<float>(extent.height), columns);
}

void mean(const float* x, Extent extent, float* out) {
  // Two short sums lose less to rounding than one long one.
  std::vector<float> columns(extent.row_size());
  average(x, extent.height, extent.row_size(), columns.data());
  average(columns.data(), extent.width, extent.channels, out);
}

void double_softmax(const float* x, Extent extent, float epsilon, float* out) {
  const size_t slots = extent.channels;
  std::vector<float> peaks(x, x + slots);
  for (size_t at = 0; at < extent.size(); at += slots) maximum(x + at, peaks.data(), slots, peaks.data());
  for (size_t at = 0; at < extent.size(); at += slots) exponentiate(x + at, peaks.data(), slots, out + at);
  std::vector<float> factors(slots);
  HWY_NAMESPACE::mean(out, extent, factors.data());
  for (float& factor : factors) factor = 1 / (factor * static_cast<float>(extent.pixels()));

  for (float* pixel = out; pixel < out + extent.size(); pixel += slots) {
    scale_channels(pixel, {1, 1, slots}, factors.data(), pixel);
    float total = epsilon;
    in_lanes(slots, [&](auto d, size_t i) HWY_ATTR { total += hn::ReduceSum(d, hn::LoadU(d, pixel + i)); });
    multiply(pixel, slots, 1 / total, pixel);
  }
}

/// The neighbour of `index` in a run of `count`, or itself at the run's end.
size_t before(size_t index) { return index == 0 ? 0 : index - 1; }
size_t after(size_t index, size_t count) { return std::min(index + 1, count - 1); }

void max_pool(const float* x, Extent extent, float* out) {
  const size_t channels = extent.channels;
  const size_t row_size = extent.row_size();
  std::vector<float> line(row_size);
  for (size_t row = 0; row < extent.height; row += 2) {
    maximum(x + (before(row) * row_size), x + (row * row_size), row_size, line.data());
    maximum(x + (after(row, extent.height) * row_size), line.data(), row_size, line.data());
    for (size_t column = 0; column < extent.width; column += 2, out += channels) {
      maximum(&line[before(column) * channels], &line[column * channels], channels, out);
      maximum(&line[after(column, extent.width) * channels], out, channels, out);
    }
  }
}

void upsample(const float* x, Extent extent, const float* addend, float* out) {
  const size_t channels = extent.channels;
  const size_t row_size = extent.row_size();
  const auto blend = [](auto d, const float* near, const float* far) HWY_ATTR {
    return hn::MulAdd(hn::LoadU(d, near), hn::Set(d, 0.75F), hn::Mul(hn::LoadU(d, far), hn::Set(d, 0.25F)));
  };
  // One row blended vertically, with its first and last pixels repeated.
  std::vector<float> padded(row_size + (2 * channels));
  float* const line = &padded[channels];
  for (size_t row = 0; row < 2 * extent.height; ++row) {
    const float* near = x + (row / 2 * row_size);
    const float* far = x + ((row % 2 == 0 ? before(row / 2) : after(row / 2, extent.height)) * row_size);
    assign(line, row_size, [=](auto d, size_t i) HWY_ATTR { return blend(d, near + i, far + i); });
    std::copy_n(line, channels, line - channels);
    std::copy_n(line + row_size - channels, channels, line + row_size);
    in_lanes(channels, [=](auto d, size_t first) HWY_ATTR {
      const auto put = [=](size_t at, auto value) HWY_ATTR {
        hn::StoreU(addend == nullptr ? value : hn::Add(value, hn::LoadU(d, addend + at)), d, out + at);
      };
      size_t at = (2 * row * row_size) + first;
      for (const float* pixel = line + first; pixel < line + row_size; pixel += channels, at += 2 * channels) {
        put(at, blend(d, pixel, pixel - channels));
        put(at + channels, blend(d, pixel, pixel + channels));
      }
    });
  }
}

void filtered_means(const float* x, Extent extent, size_t count, const float* filters, size_t kernel, float* out) {
  // With the channels packed and each tap's weights repeated along a row, a row is one flat run for any count.
  const size_t margin = kernel / 2;
  const size_t row_size = extent.width * count;
  const size_t padded_row_size = row_size + (2 * margin * count);
  std::vector<float> padded((extent.height + (2 * margin)) * padded_row_size);
  for (size_t row = 0; row < extent.height; ++row) {
    float* target = &padded[((row + margin) * padded_row_size) + (margin * count)];
    for (size_t column = 0; column < extent.width; ++column, x += extent.channels, target += count) {
      assign(target, count, [=](auto d, size_t i) HWY_ATTR { return hn::LoadU(d, x + i); });
    }
  }
  const size_t period = count + hn::Lanes(hn::ScalableTag<float>());
  std::vector<float> repeated(kernel * kernel * period);
  for (size_t i = 0; i < repeated.size(); ++i) repeated[i] = filters[(i / period * count) + (i % period % count)];

  std::vector<float> sums(row_size);
  for (size_t row = 0; row < extent.height; ++row) {
    assign(sums.data(), row_size, [&](auto d, size_t i) HWY_ATTR {
      const float* weights = &repeated[i % count];
      auto total = hn::Zero(d);
      for (size_t down = 0; down < kernel; ++down) {
        const float* values = &padded[((row + down) * padded_row_size) + i];
        auto partial = hn::Zero(d);
        for (size_t across = 0; across < kernel; ++across, weights += period) {
          partial = hn::MulAdd(hn::LoadU(d, values + (across * count)), hn::LoadU(d, weights), partial);
        }
        total = hn::Add(total, partial);
      }
      return hn::Add(hn::LoadU(d, &sums[i]), hn::ZeroIfNegative(total));
    });
  }
  average(sums.data(), extent.width, count, out);
  multiply(out, count, 1.0F / static_cast<float>(extent.height), out);
}

void interleave(const float* planes, Extent extent, float* out) {
  const size_t pixels = extent.pixels();
  size_t first = 0;
  const hn::ScalableTag<float> d;
  for (; extent.channels == 4 && first + hn::Lanes(d) <= pixels; first += hn::Lanes(d)) {
    const auto plane = [&](size_t channel) HWY_ATTR { return hn::LoadU(d, planes + (channel * pixels) + first); };
    hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), d, out + (4 * first));
  }
  for (; first < pixels; first += extent.width) {
    for (size_t channel = 0; channel < extent.channels; ++channel) {
      for (size_t pixel = first; pixel < std::min(first + extent.width, pixels); ++pixel) {
        out[(pixel * extent.channels) + channel] = planes[(channel * pixels) + pixel];
      }
    }
  }
}

void separate(const float* x, Extent extent, size_t count, float* planes) {
  const size_t pixels = extent.pixels();
  const size_t channels = extent.channels;
  const hn::FixedTag<float, 4> d;
  // Squares of four pixels by four channels are transposed in registers.
  const size_t in_squares = channels % 4 == 0 ? pixels / 4 * 4 : 0;
  for (size_t pixel = 0; pixel < in_squares; pixel += 4) {
    for (size_t first = 0; first < count; first += 4) {
      const auto of_pixel = [&](size_t i) HWY_ATTR { return hn::LoadU(d, x + ((pixel + i) * channels) + first); };
      const auto put = [&](size_t i, auto values) HWY_ATTR {
        if (first + i < count) hn::StoreU(values, d, planes + ((first + i) * pixels) + pixel);
      };
      const auto even_low = hn::InterleaveLower(d, of_pixel(0), of_pixel(2));
      const auto odd_low = hn::InterleaveLower(d, of_pixel(1), of_pixel(3));
      const auto even_high = hn::InterleaveUpper(d, of_pixel(0), of_pixel(2));
      const auto odd_high = hn::InterleaveUpper(d, of_pixel(1), of_pixel(3));
      put(0, hn::InterleaveLower(d, even_low, odd_low));
      put(1, hn::InterleaveUpper(d, even_low, odd_low));
      put(2, hn::InterleaveLower(d, even_high, odd_high));
      put(3, hn::InterleaveUpper(d, even_high, odd_high));
    }
  }
  for (size_t pixel = in_squares; pixel < pixels; ++pixel) {
    for (size_t channel = 0; channel < count; ++channel)
      planes[(channel * pixels) + pixel] = x[(pixel * channels) + channel];
  }
}

/// Row by row, so that each stays in the cache. `fill(line)` makes the classes' shares of one row, which then
/// are scaled to add up to one.
HWY_INLINE void share_out(float* planes, Extent extent, const auto& fill) {
  const size_t width = extent.width;
  std::vector<float> totals(width);
  for (size_t row = 0; row < extent.height; ++row, planes += width) {
    const auto line = [&](size_t channel) { return planes + (channel * extent.pixels()); };
    fill(line);
    std::ranges::fill(totals, std::numeric_limits<float>::min());
    for (size_t channel = 0; channel < extent.channels; ++channel) accumulate(line(channel), width, totals.data());
    for (float& total : totals) total = 1 / total;
    for (size_t channel = 0; channel < extent.channels; ++channel) {
      scale_channels(line(channel), {1, 1, width}, totals.data(), line(channel));
    }
  }
}

void scale_planes_to_one(float* planes, Extent extent) {
  share_out(planes, extent, [](const auto& /*line*/) {});
}

void softmax_of_planes(float* planes, Extent extent) {
  std::vector<float> peaks(extent.width);
  share_out(planes, extent, [&](const auto& line) HWY_ATTR {
    for (size_t channel = 0; channel < extent.channels; ++channel) {
      maximum(line(channel), channel == 0 ? line(0) : peaks.data(), extent.width, peaks.data());
    }
    for (size_t channel = 0; channel < extent.channels; ++channel) {
      exponentiate(line(channel), peaks.data(), extent.width, line(channel));
    }
  });
}

}  // namespace
}  // namespace cropmap::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cropmap::inference::cpu {

HWY_EXPORT(scale_channels);
HWY_EXPORT(scale_pixels);
HWY_EXPORT(scale_strips);
HWY_EXPORT(double_softmax);
HWY_EXPORT(pool_strips);
HWY_EXPORT(mean);
HWY_EXPORT(max_pool);
HWY_EXPORT(upsample);
HWY_EXPORT(filtered_means);
HWY_EXPORT(interleave);
HWY_EXPORT(separate);
HWY_EXPORT(softmax_of_planes);
HWY_EXPORT(scale_planes_to_one);

void scale_channels(const float* x, Extent extent, const float* factors, float* out) {
  HWY_DYNAMIC_DISPATCH(scale_channels)(x, extent, factors, out);
}
void scale_pixels(const float* x, Extent extent, const float* factors, float* out) {
  HWY_DYNAMIC_DISPATCH(scale_pixels)(x, extent, factors, out);
}
void scale_strips(const float* x, Extent extent, const float* row_factors, const float* column_factors, float* out) {
  HWY_DYNAMIC_DISPATCH(scale_strips)(x, extent, row_factors, column_factors, out);
}
void double_softmax(const float* x, Extent extent, float epsilon, float* out) {
  HWY_DYNAMIC_DISPATCH(double_softmax)(x, extent, epsilon, out);
}
void pool_strips(const float* x, Extent extent, float* out) { HWY_DYNAMIC_DISPATCH(pool_strips)(x, extent, out); }
void mean(const float* x, Extent extent, float* out) { HWY_DYNAMIC_DISPATCH(mean)(x, extent, out); }
void max_pool(const float* x, Extent extent, float* out) { HWY_DYNAMIC_DISPATCH(max_pool)(x, extent, out); }
void upsample(const float* x, Extent extent, const float* addend, float* out) {
  HWY_DYNAMIC_DISPATCH(upsample)(x, extent, addend, out);
}
void filtered_means(const float* x, Extent extent, std::size_t count, const float* filters, std::size_t kernel,
                    float* out) {
  HWY_DYNAMIC_DISPATCH(filtered_means)(x, extent, count, filters, kernel, out);
}
void interleave(const float* planes, Extent extent, float* out) {
  HWY_DYNAMIC_DISPATCH(interleave)(planes, extent, out);
}
void separate(const float* x, Extent extent, std::size_t count, float* planes) {
  HWY_DYNAMIC_DISPATCH(separate)(x, extent, count, planes);
}
void softmax_of_planes(float* planes, Extent extent) { HWY_DYNAMIC_DISPATCH(softmax_of_planes)(planes, extent); }
void scale_planes_to_one(float* planes, Extent extent) { HWY_DYNAMIC_DISPATCH(scale_planes_to_one)(planes, extent); }

}  // namespace cropmap::inference::cpu
#endif
