#include "preprocess/interpolation.h"

#include <algorithm>
#include <cmath>
#include <vector>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "preprocess/interpolation.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace cropmap::preprocess::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

constexpr size_t kRun = Samples::kLongest;
using Run = std::array<float, kRun>;

/// The weights of the four pixels around each position along one axis.
struct Taps {
  alignas(64) std::array<Run, 4> weights;
  alignas(64) std::array<std::int32_t, kRun> first;
};

HWY_INLINE void find_taps(const Run& positions, Kernel kernel, Taps& taps) {
  const hn::CappedTag<float, kRun> d;
  const hn::RebindToSigned<decltype(d)> integers;
  const auto half = hn::Set(d, 0.5F);
  const auto one = hn::Set(d, 1.0F);
  for (size_t i = 0; i < kRun; i += hn::Lanes(d)) {
    const auto centre = hn::Sub(hn::Load(d, &positions[i]), half);
    const auto before = hn::Floor(centre);
    hn::Store(hn::ConvertTo(integers, hn::Sub(before, one)), integers, &taps.first[i]);
    const auto t = hn::Sub(centre, before);
    const auto s = hn::Sub(one, t);
    // The cubic kernel is the linear one plus terms in t (1 - t).
    const auto bulge = hn::Mul(hn::Mul(t, s), hn::Set(d, kernel == Kernel::cubic ? -0.5F : 0.0F));
    const auto left = hn::Mul(bulge, s);
    const auto right = hn::Mul(bulge, t);
    hn::Store(left, d, &taps.weights[0][i]);
    hn::Store(hn::Sub(hn::Add(s, right), hn::Add(left, left)), d, &taps.weights[1][i]);
    hn::Store(hn::Sub(hn::Add(t, left), hn::Add(right, right)), d, &taps.weights[2][i]);
    hn::Store(right, d, &taps.weights[3][i]);
  }
}

/// Sums each pixel's four rows as one short vector, and then the columns of many pixels at once.
template <size_t Bands>
HWY_INLINE void sum_taps(const float* anchor, const Window& window, const Taps& across, const Taps& down, size_t count,
                         float* out, size_t band_stride) {
  const hn::CappedTag<float, 4> row;
  const auto width = static_cast<std::ptrdiff_t>(window.width);
  const size_t area = window.area();
  alignas(64) std::array<std::array<float, 4 * kRun>, Bands> columns;
  const hn::CappedTag<float, kRun> d;
  const size_t whole = (count + hn::Lanes(d) - 1) / hn::Lanes(d) * hn::Lanes(d);
  for (size_t i = 0; i < whole; ++i) {
    const float* corner = anchor + (down.first[i] * width) + across.first[i];
    for (size_t band = 0; band < Bands; ++band, corner += area) {
      for (size_t lane = 0; lane < 4; lane += hn::Lanes(row)) {
        auto sum = hn::Mul(hn::LoadU(row, corner + lane), hn::Set(row, down.weights[0][i]));
        for (std::ptrdiff_t tap = 1; tap < 4; ++tap) {
          sum = hn::MulAdd(hn::LoadU(row, corner + (tap * width) + lane), hn::Set(row, down.weights[tap][i]), sum);
        }
        hn::Store(sum, row, &columns[band][(4 * i) + lane]);
      }
    }
  }
  for (size_t band = 0; band < Bands; ++band) {
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      hn::Vec<decltype(d)> first;
      hn::Vec<decltype(d)> second;
      hn::Vec<decltype(d)> third;
      hn::Vec<decltype(d)> fourth;
      hn::LoadInterleaved4(d, &columns[band][4 * i], first, second, third, fourth);
      auto sum = hn::Mul(first, hn::Load(d, &across.weights[0][i]));
      sum = hn::MulAdd(second, hn::Load(d, &across.weights[1][i]), sum);
      sum = hn::MulAdd(third, hn::Load(d, &across.weights[2][i]), sum);
      sum = hn::MulAdd(fourth, hn::Load(d, &across.weights[3][i]), sum);
      hn::StoreN(sum, d, out + (band * band_stride) + i, count - i);
    }
  }
}

/// The anchor may lie outside the window, so this is only the base for offsets that lead back in.
HWY_INLINE const float* anchor_in(const Block& source, const Samples& samples, size_t band) {
  const Window& window = source.window;
  return source.values.data() + static_cast<std::ptrdiff_t>(band * window.area()) +
         ((std::ptrdiff_t{samples.anchor_y - window.y} * window.width) + (samples.anchor_x - window.x));
}

void interpolate_narrow(const Block& source, const Samples& samples, Kernel kernel, float* out, size_t band_stride) {
  Taps across;
  Taps down;
  find_taps(samples.x, kernel, across);
  find_taps(samples.y, kernel, down);
  const auto bands = static_cast<size_t>(source.bands);
  for (size_t band = 0; band < bands;) {
    const bool four = band + 4 <= bands;
    (four ? sum_taps<4> : sum_taps<1>)(anchor_in(source, samples, band), source.window, across, down, samples.count,
                                       out + (band * band_stride), band_stride);
    band += four ? 4 : 1;
  }
}

/// A widened kernel along one axis.
class WideTaps {
 public:
  WideTaps(Kernel kernel, double stretch)
      : kernel_(kernel),
        stretch_(static_cast<float>(stretch)),
        count_(static_cast<int>(std::ceil(4 * stretch))),
        weights_(round_up(count_, 8)) {}

  /// Returns the sum of the weights.
  HWY_INLINE float centre_on(float position) {
    const hn::CappedTag<float, 8> d;
    first_ = static_cast<int>(std::floor(position - (2 * stretch_) + 0.5F));
    const auto two = hn::Set(d, 2.0F);
    auto total = hn::Zero(d);
    for (size_t tap = 0; tap < weights_.size(); tap += hn::Lanes(d)) {
      const auto offsets = hn::Add(hn::Iota(d, tap), hn::Set(d, static_cast<float>(first_) + 0.5F - position));
      const auto x = hn::Min(hn::Abs(hn::Mul(offsets, hn::Set(d, 1 / stretch_))), two);
      const auto square = hn::Mul(x, x);
      auto weight = hn::Zero(d);
      if (kernel_ == Kernel::sensor) {
        // Sigma is sqrt(-2 ln 0.3) / pi.
        weight = hn::IfThenElseZero(hn::Lt(x, two), hn::Exp(d, hn::Mul(square, hn::Set(d, -2.0494F))));
      } else {
        const auto one = hn::Set(d, 1.0F);
        const auto inner = hn::MulAdd(hn::MulSub(x, hn::Set(d, 1.5F), hn::Set(d, 2.5F)), square, one);
        const auto rest = hn::Sub(two, x);
        weight = hn::IfThenElse(hn::Lt(x, one), inner,
                                hn::Mul(hn::Mul(rest, rest), hn::Mul(hn::Sub(one, x), hn::Set(d, 0.5F))));
      }
      hn::StoreU(weight, d, &weights_[tap]);
      total = hn::Add(total, weight);
    }
    return hn::ReduceSum(d, total);
  }

  int first() const { return first_; }
  int count() const { return count_; }
  /// Padded with zeros to whole vectors.
  const std::vector<float>& weights() const { return weights_; }

 private:
  Kernel kernel_;
  float stretch_;
  int count_;
  int first_ = 0;
  std::vector<float> weights_;
};

void interpolate_wide(const Block& source, const Samples& samples, const Filter& filter, float* out,
                      size_t band_stride) {
  const hn::CappedTag<float, 8> d;
  const auto width = static_cast<std::ptrdiff_t>(source.window.width);
  WideTaps across(filter.kernel, filter.stretch.x);
  WideTaps down(filter.kernel, filter.stretch.y);
  for (int i = 0; i < samples.count; ++i) {
    const float scale = 1 / (across.centre_on(samples.x[i]) * down.centre_on(samples.y[i]));
    for (int band = 0; band < source.bands; ++band) {
      const float* corner = anchor_in(source, samples, band) + (down.first() * width) + across.first();
      auto total = hn::Zero(d);
      for (size_t column = 0; column < across.weights().size(); column += hn::Lanes(d)) {
        auto sum = hn::Zero(d);
        for (int row = 0; row < down.count(); ++row) {
          sum = hn::MulAdd(hn::LoadU(d, corner + (row * width) + column), hn::Set(d, down.weights()[row]), sum);
        }
        total = hn::MulAdd(sum, hn::LoadU(d, &across.weights()[column]), total);
      }
      out[(band * band_stride) + i] = hn::ReduceSum(d, total) * scale;
    }
  }
}

}  // namespace
}  // namespace cropmap::preprocess::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cropmap::preprocess {

HWY_EXPORT(interpolate_narrow);
HWY_EXPORT(interpolate_wide);

void interpolate(const Block& source, const Samples& samples, const Filter& filter, float* out,
                 std::size_t band_stride) {
  if (filter.narrow()) {
    HWY_DYNAMIC_DISPATCH(interpolate_narrow)(source, samples, filter.kernel, out, band_stride);
  } else {
    HWY_DYNAMIC_DISPATCH(interpolate_wide)(source, samples, filter, out, band_stride);
  }
}

}  // namespace cropmap::preprocess
#endif
