#include "inference/cpu/pixel_passes.h"

#include <algorithm>
#include <array>
#include <cmath>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inference/cpu/pixel_passes.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include "inference/cpu/lanes-inl.h"
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace cropmap::inference::cpu::HWY_NAMESPACE {
namespace {

/// Every count here is a multiple of eight.
constexpr hn::CappedTag<float, 8> kTag;

HWY_INLINE float sum_of(size_t count, const auto& term) {
  auto sum = hn::Zero(kTag);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) sum = hn::Add(sum, term(i));
  return hn::ReduceSum(kTag, sum);
}

HWY_INLINE float mean_of(const float* x, size_t count) {
  return sum_of(count, [=](size_t i) HWY_ATTR { return hn::LoadU(kTag, x + i); }) / static_cast<float>(count);
}

HWY_INLINE float max_of(const float* x, size_t count) {
  auto peak = hn::LoadU(kTag, x);
  for (size_t i = 0; i < count; i += hn::Lanes(kTag)) peak = hn::Max(peak, hn::LoadU(kTag, x + i));
  return hn::ReduceMax(kTag, peak);
}

void layer_norm(const float* x, Extent extent, const float* scale, const float* shift, float epsilon, float* out) {
  const size_t count = extent.channels;
  for (size_t pixel = 0; pixel < extent.pixels(); ++pixel, x += count, out += count) {
    const float mean = mean_of(x, count);
    const auto centred = [=](auto d, size_t i) HWY_ATTR { return hn::Sub(hn::LoadU(d, x + i), hn::Set(d, mean)); };
    const float squares = sum_of(count, [&](size_t i) HWY_ATTR { return hn::Mul(centred(kTag, i), centred(kTag, i)); });
    const float factor = 1 / std::sqrt((squares / static_cast<float>(count)) + epsilon);
    assign(out, count, [&](auto d, size_t i) HWY_ATTR {
      return hn::MulAdd(hn::Mul(centred(d, i), hn::Set(d, factor)), hn::LoadU(d, scale + i), hn::LoadU(d, shift + i));
    });
  }
}

void mean_times_max(const float* x, Extent extent, float* out) {
  for (size_t pixel = 0; pixel < extent.pixels(); ++pixel, x += extent.channels)
    out[pixel] = mean_of(x, extent.channels) * max_of(x, extent.channels);
}

constexpr size_t kPixels = op::WindowAttention::kPixels;
constexpr size_t kWidth = op::WindowAttention::kHeadWidth;
constexpr size_t kPadded = 56;

/// Adds to `sums` the `rows` rows of `matrix`, each times its entry of `factors`.
template <size_t kLength>
HWY_INLINE void add_rows(const float* matrix, size_t rows, const float* factors, std::array<float, kLength>& sums) {
  constexpr size_t kLanes = hn::MaxLanes(kTag);
  std::array<hn::Vec<decltype(kTag)>, kLength / kLanes> parts{};
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = hn::LoadU(kTag, &sums[i * kLanes]);
  for (size_t row = 0; row < rows; ++row, matrix += kLength) {
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = hn::MulAdd(hn::Set(kTag, factors[row]), hn::LoadU(kTag, matrix + (i * kLanes)), parts[i]);
  }
  for (size_t i = 0; i < parts.size(); ++i) hn::StoreU(parts[i], kTag, &sums[i * kLanes]);
}

/// One head of one window. `x` and `out` point at the head's first channel.
HWY_INLINE void attend(const float* x, size_t channels, const std::int64_t* pixels, const float* biases,
                       const float* mask, float* out) {
  std::array<float, kWidth * kPadded> keys{};
  std::array<float, kPixels * kWidth> values{};
  for (size_t key = 0; key < kPixels; ++key) {
    const float* own = x + (3 * channels * pixels[key]) + channels;
    for (size_t i = 0; i < kWidth; ++i) keys[(i * kPadded) + key] = own[i] / std::sqrt(static_cast<float>(kWidth));
    std::copy_n(own + channels, kWidth, &values[key * kWidth]);
  }
  for (size_t query = 0; query < kPixels; ++query, biases += kPixels, mask += kPixels) {
    std::array<float, kPadded> scores{};
    scores.fill(-1e30F);
    std::transform(biases, biases + kPixels, mask, scores.begin(), std::plus{});
    add_rows(keys.data(), kWidth, x + (3 * channels * pixels[query]), scores);
    const auto peak = hn::Set(kTag, max_of(scores.data(), kPadded));
    const float total = sum_of(kPadded, [&](size_t i) HWY_ATTR {
      // The floor keeps results clear of the slow subnormal range.
      const auto share = hn::Exp(kTag, hn::Max(hn::Sub(hn::LoadU(kTag, &scores[i]), peak), hn::Set(kTag, -60.0F)));
      hn::StoreU(share, kTag, &scores[i]);
      return share;
    });
    std::array<float, kWidth> sums{};
    add_rows(values.data(), kPixels, scores.data(), sums);
    std::ranges::transform(sums, out + (channels * pixels[query]), [total](float sum) { return sum / total; });
  }
}

void attend_in_windows(const float* x, Extent extent, const Windows& windows, const Array& biases, float* out) {
  const size_t channels = extent.channels / 3;
  for (size_t first = 0; first < extent.pixels(); first += kPixels) {
    for (size_t head = 0; head < channels / kWidth; ++head) {
      attend(x + (head * kWidth), channels, &windows.pixels[first], &biases.values[head * kPixels * kPixels],
             &windows.mask.values[first * kPixels], out + (head * kWidth));
    }
  }
}

}  // namespace
}  // namespace cropmap::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cropmap::inference::cpu {

HWY_EXPORT(layer_norm);
HWY_EXPORT(mean_times_max);
HWY_EXPORT(attend_in_windows);

void layer_norm(const float* x, Extent extent, const float* scale, const float* shift, float epsilon, float* out) {
  HWY_DYNAMIC_DISPATCH(layer_norm)(x, extent, scale, shift, epsilon, out);
}
void mean_times_max(const float* x, Extent extent, float* out) { HWY_DYNAMIC_DISPATCH(mean_times_max)(x, extent, out); }
void attend_in_windows(const float* x, Extent extent, const Windows& windows, const Array& biases, float* out) {
  HWY_DYNAMIC_DISPATCH(attend_in_windows)(x, extent, windows, biases, out);
}

}  // namespace cropmap::inference::cpu
#endif
