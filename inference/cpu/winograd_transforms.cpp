#include "inference/cpu/winograd_transforms.h"

#include <array>
#include <cmath>
#include <vector>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inference/cpu/winograd_transforms.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include "inference/cpu/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace cropmap::inference::cpu::HWY_NAMESPACE {
namespace {

// Each transform takes one row or column through `get(index)` and hands on its result through `put(index, vector)`.
// The interpolation points are 0, 1, -1, for a side of 4 also 2 and -2, and infinity.
template <size_t Side>
struct FilterLine {
  static constexpr size_t kFrom = 3;
  static constexpr size_t kTo = Side + 2;

  static HWY_INLINE void apply(auto d, const auto& get, const auto& put) {
    const auto first = get(0);
    const auto middle = get(1);
    const auto last = get(2);
    const auto factor = hn::Set(d, Side == 4 ? -1.0F / 6 : 0.5F);
    put(0, hn::Mul(first, hn::Set(d, Side == 4 ? 0.25F : 1)));
    put(1, hn::Mul(hn::Add(hn::Add(first, last), middle), factor));
    put(2, hn::Mul(hn::Sub(hn::Add(first, last), middle), factor));
    if constexpr (Side == 4) {
      const auto even = hn::MulAdd(first, hn::Set(d, 1.0F / 24), hn::Mul(last, hn::Set(d, 1.0F / 6)));
      put(3, hn::MulAdd(middle, hn::Set(d, 1.0F / 12), even));
      put(4, hn::NegMulAdd(middle, hn::Set(d, 1.0F / 12), even));
    }
    put(Side + 1, last);
  }
};

template <size_t Side>
struct InputLine {
  static constexpr size_t kFrom = Side + 2;
  static constexpr size_t kTo = Side + 2;

  static HWY_INLINE void apply(auto d, const auto& get, const auto& put) {
    const auto x1 = get(1);
    const auto x2 = get(2);
    const auto x3 = get(3);
    if constexpr (Side == 2) {
      put(0, hn::Sub(get(0), x2));
      put(1, hn::Add(x1, x2));
      put(2, hn::Sub(x2, x1));
      put(3, hn::Sub(x1, x3));
    } else {
      const auto x4 = get(4);
      const auto two = hn::Set(d, 2);
      const auto four = hn::Set(d, 4);
      const auto even_at_one = hn::NegMulAdd(four, x2, x4);
      const auto odd_at_one = hn::NegMulAdd(four, x1, x3);
      const auto even_at_two = hn::Sub(x4, x2);
      const auto odd_at_two = hn::Sub(x3, x1);
      put(0, hn::MulAdd(four, hn::Sub(get(0), x2), even_at_two));
      put(1, hn::Add(even_at_one, odd_at_one));
      put(2, hn::Sub(even_at_one, odd_at_one));
      put(3, hn::MulAdd(two, odd_at_two, even_at_two));
      put(4, hn::NegMulAdd(two, odd_at_two, even_at_two));
      put(5, hn::NegMulAdd(four, odd_at_two, hn::Sub(get(5), x3)));
    }
  }
};

template <size_t Side>
struct OutputLine {
  static constexpr size_t kFrom = Side + 2;
  static constexpr size_t kTo = Side;

  static HWY_INLINE void apply(auto d, const auto& get, const auto& put) {
    const auto even_at_one = hn::Add(get(1), get(2));
    const auto odd_at_one = hn::Sub(get(1), get(2));
    if constexpr (Side == 2) {
      put(0, hn::Add(get(0), even_at_one));
      put(1, hn::Sub(odd_at_one, get(3)));
    } else {
      const auto even_at_two = hn::Add(get(3), get(4));
      const auto odd_at_two = hn::Sub(get(3), get(4));
      put(0, hn::Add(hn::Add(get(0), even_at_one), even_at_two));
      put(1, hn::MulAdd(hn::Set(d, 2), odd_at_two, odd_at_one));
      put(2, hn::MulAdd(hn::Set(d, 4), even_at_two, even_at_one));
      put(3, hn::MulAdd(hn::Set(d, 8), odd_at_two, hn::Add(odd_at_one, get(5))));
    }
  }
};

/// Applies `Line` down the columns and then along the rows of a square, whose entries count row by row.
template <typename Line, typename Tag>
HWY_INLINE void both_ways(Tag d, const auto& get, const auto& put) {
  constexpr size_t kLanes = hn::MaxLanes(Tag());
  HWY_ALIGN std::array<float, Line::kTo * Line::kFrom * kLanes> between;
  const auto at = [&](size_t row, size_t column) { return &between[((row * Line::kFrom) + column) * kLanes]; };
#pragma GCC unroll 6
  for (size_t column = 0; column < Line::kFrom; ++column) {
    Line::apply(
        d, [&](size_t row) HWY_ATTR { return get((row * Line::kFrom) + column); },
        [&](size_t row, auto value) HWY_ATTR { hn::Store(value, d, at(row, column)); });
  }
#pragma GCC unroll 6
  for (size_t row = 0; row < Line::kTo; ++row) {
    Line::apply(
        d, [&](size_t column) HWY_ATTR { return hn::Load(d, at(row, column)); },
        [&](size_t column, auto value) HWY_ATTR { put((row * Line::kTo) + column, value); });
  }
}

template <size_t Side>
HWY_FLATTEN void filters_of_side(const float* filters, size_t count, float* out, size_t plane_stride) {
  in_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> index_tag;
    const auto starts = hn::Mul(hn::Iota(index_tag, 0), hn::Set(index_tag, 9));
    both_ways<FilterLine<Side>>(
        d, [&](size_t tap) HWY_ATTR { return hn::GatherIndex(d, filters + (9 * i) + tap, starts); },
        [&](size_t point, auto value) HWY_ATTR { hn::StoreU(value, d, out + (point * plane_stride) + i); });
  });
}

/// Where each pixel of a square lies in a map, or `outside`. Rows and columns before the first wrap around.
template <size_t Side, typename Float>
HWY_INLINE std::array<Float*, Side * Side> locate(Float* map, Extent extent, Patches::Corner corner, size_t spacing,
                                                  Float* outside) {
  std::array<Float*, Side * Side> pixels{};
  for (size_t down = 0, row = corner.row; down < Side; ++down, row += spacing) {
    for (size_t across = 0, column = corner.column; across < Side; ++across, column += spacing) {
      const bool inside = row < extent.height && column < extent.width;
      pixels[(down * Side) + across] = inside ? map + (((row * extent.width) + column) * extent.channels) : outside;
    }
  }
  return pixels;
}

template <size_t Side>
HWY_FLATTEN void inputs_of_side(const float* x, Extent extent, const Patches& patches, float* out,
                                size_t point_stride) {
  const std::vector<float> zeros(extent.channels);
  const size_t spacing = patches.spacing;
  for (const auto [row, column] : patches.corners) {
    const auto pixels = locate<Side + 2>(x, extent, {row - spacing, column - spacing}, spacing, zeros.data());
    in_lanes(extent.channels, [&pixels, out, point_stride](auto d, size_t i) HWY_ATTR {
      both_ways<InputLine<Side>>(
          d, [&](size_t pixel) HWY_ATTR { return hn::LoadU(d, pixels[pixel] + i); },
          [&](size_t point, auto value) HWY_ATTR { hn::StoreU(value, d, out + (point * point_stride) + i); });
    });
    out += pixels.size() * point_stride;
  }
}

template <size_t Side>
HWY_FLATTEN void outputs_of_side(const float* products, const Patches& patches, Finish finish, Extent extent,
                                 float* out) {
  const size_t channels = extent.channels;
  std::vector<float> discarded(channels);
  const std::vector<float> zeros(channels);
  const Extent residual_extent = finish.residual == nullptr ? Extent{} : extent;
  for (const Patches::Corner corner : patches.corners) {
    const auto targets = locate<Side>(out, extent, corner, patches.spacing, discarded.data());
    const auto residuals = locate<Side>(finish.residual, residual_extent, corner, patches.spacing, zeros.data());
    in_lanes(channels, [&targets, &residuals, products, channels, finish](auto d, size_t i) HWY_ATTR {
      const auto bias = hn::LoadU(d, finish.bias + i);
      const auto floor = hn::Set(d, finish.relu ? 0 : -INFINITY);
      both_ways<OutputLine<Side>>(
          d, [&](size_t point) HWY_ATTR { return hn::LoadU(d, products + (point * channels) + i); },
          [&](size_t pixel, auto value) HWY_ATTR {
            // In this order, x86 passes a NaN on.
            const auto sum = hn::Add(hn::Add(value, bias), hn::LoadU(d, residuals[pixel] + i));
            hn::StoreU(hn::Max(floor, sum), d, targets[pixel] + i);
          });
    });
    products += patches.points() * channels;
  }
}

void transform_filters(const float* filters, size_t count, size_t side, float* out, size_t plane_stride) {
  (side == 4 ? filters_of_side<4> : filters_of_side<2>)(filters, count, out, plane_stride);
}

void transform_inputs(const float* x, Extent extent, const Patches& patches, float* out, size_t point_stride) {
  (patches.side == 4 ? inputs_of_side<4> : inputs_of_side<2>)(x, extent, patches, out, point_stride);
}

void transform_outputs(const float* products, const Patches& patches, const Finish& finish, Extent extent, float* out) {
  (patches.side == 4 ? outputs_of_side<4> : outputs_of_side<2>)(products, patches, finish, extent, out);
}

}  // namespace
}  // namespace cropmap::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cropmap::inference::cpu {

HWY_EXPORT(transform_filters);
HWY_EXPORT(transform_inputs);
HWY_EXPORT(transform_outputs);

void transform_filters(const float* filters, std::size_t count, std::size_t side, float* out,
                       std::size_t plane_stride) {
  HWY_DYNAMIC_DISPATCH(transform_filters)(filters, count, side, out, plane_stride);
}
void transform_inputs(const float* x, Extent extent, const Patches& patches, float* out, std::size_t point_stride) {
  HWY_DYNAMIC_DISPATCH(transform_inputs)(x, extent, patches, out, point_stride);
}
void transform_outputs(const float* products, const Patches& patches, const Finish& finish, Extent extent, float* out) {
  HWY_DYNAMIC_DISPATCH(transform_outputs)(products, patches, finish, extent, out);
}

}  // namespace cropmap::inference::cpu
#endif
