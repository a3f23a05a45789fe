#include "inference/cpu/attention_mix.h"

#include <algorithm>
#include <cmath>

#include "core/window.h"
#include "inference/folding.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inference/cpu/attention_mix.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include "inference/cpu/lanes-inl.h"
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace cropmap::inference::cpu::HWY_NAMESPACE {
namespace {

constexpr size_t kHeads = op::AttentionMix::kHeads;
constexpr size_t kShifts = op::AttentionMix::kShifts;
constexpr size_t kSpan = (2 * op::AttentionMix::kReach) + 1;

/// With the heads side by side for each of their elements, a vector does the same for all heads at once.
void heads_last(const float* x, size_t pixels, size_t width, const float* key_offsets, float* out) {
  for (size_t part = 0; part < 3 * pixels; ++part, x += kHeads * width) {
    for (size_t element = 0; element < width; ++element) {
      const float offset = part % 3 == 1 ? key_offsets[(part / 3 * width) + element] : 0;
      for (size_t head = 0; head < kHeads; ++head) *out++ = x[(head * width) + element] - offset;
    }
  }
}

/// The attention path for one pixel, times `share`. `out` has the heads last.
void attend(const float* maps, const Window& map, int x, int y, size_t width, float share, float* out) {
  const size_t channels = kHeads * width;
  const Window near = Window{x, y, 1, 1}.grown(op::AttentionMix::kReach).intersection(map);
  std::array<const float*, kSpan * kSpan> keys{};
  size_t count = 0;
  for (int row = near.y; row < near.bottom(); ++row) {
    for (int column = near.x; column < near.right(); ++column)
      keys[count++] = maps + (((3 * map.offset(column, row)) + 1) * channels);
  }
  const float* query = maps + (3 * map.offset(x, y) * channels);
  const hn::CappedTag<float, kHeads> d;
  std::array<float, kSpan * kSpan * kHeads> scores{};
  for (size_t head = 0; head < kHeads; head += hn::Lanes(d)) {
    auto peak = hn::Set(d, -INFINITY);
    for (size_t key = 0; key < count; ++key) {
      auto score = hn::Zero(d);
      for (size_t at = head; at < channels; at += kHeads)
        score = hn::MulAdd(hn::LoadU(d, query + at), hn::LoadU(d, keys[key] + at), score);
      hn::StoreU(score, d, &scores[key * kHeads]);
      peak = hn::Max(peak, score);
    }
    const auto scale = hn::Set(d, 1 / std::sqrt(static_cast<float>(width)));
    auto total = hn::Zero(d);
    for (size_t key = 0; key < count; ++key) {
      const auto exponent = hn::Mul(hn::Sub(hn::LoadU(d, &scores[key * kHeads]), peak), scale);
      const auto weight = hn::Exp(d, hn::Max(exponent, hn::Set(d, -60.0F)));
      hn::StoreU(weight, d, &scores[key * kHeads]);
      total = hn::Add(total, weight);
    }
    const auto factor = hn::Div(hn::Set(d, share), total);
    for (size_t at = head; at < channels; at += kHeads) {
      auto sum = hn::Zero(d);
      for (size_t key = 0; key < count; ++key)
        sum = hn::MulAdd(hn::LoadU(d, &scores[key * kHeads]), hn::LoadU(d, keys[key] + channels + at), sum);
      hn::StoreU(hn::Mul(sum, factor), d, out + at);
    }
  }
}

/// The convolution path for one pixel. `filters` is taps x shifts x heads x elements, and `out` heads x elements.
void convolve(const float* shifted, const Window& map, int x, int y, size_t width, const float* filters, float* out) {
  const Window taps = Window{x, y, 1, 1}.grown(1);
  const Window near = taps.intersection(map);
  std::fill_n(out, kHeads * width, 0.0F);
  for (int row = near.y; row < near.bottom(); ++row) {
    for (int column = near.x; column < near.right(); ++column) {
      const float* values = shifted + (map.offset(column, row) * kShifts * width);
      const float* weights = filters + (taps.offset(column, row) * kShifts * kHeads * width);
      for (size_t head = 0; head < kHeads; ++head) {
        assign(out + (head * width), width, [&](auto d, size_t i) HWY_ATTR {
          auto sum = hn::LoadU(d, out + (head * width) + i);
          for (size_t shift = 0; shift < kShifts; ++shift)
            sum = hn::MulAdd(hn::LoadU(d, values + (shift * width) + i),
                             hn::LoadU(d, weights + (((shift * kHeads) + head) * width) + i), sum);
          return sum;
        });
      }
    }
  }
}

void attention_mix(int side, const FoldedMix& folded, const float* shifts, const Operands& operands) {
  const Window map{0, 0, side, side};
  const auto width = static_cast<size_t>(folded.key_offsets.shape[1]);
  const size_t channels = kHeads * width;
  float* const maps = operands.workbench.floats((map.area() * ((3 * channels) + (kShifts * width))) + (2 * channels));
  float* const shifted = maps + (map.area() * 3 * channels);
  float* const attended = shifted + (map.area() * kShifts * width);
  float* const convolved = attended + channels;
  heads_last(operands.in[0], map.area(), width, folded.key_offsets.values.data(), maps);
  for (size_t row = 0; row < map.area() * kShifts; ++row) {
    const float* heads = operands.in[0] + (row / kShifts * 3 * channels);
    const float* weights = shifts + (row % kShifts * 3 * kHeads);
    assign(shifted + (row * width), width, [&](auto d, size_t i) HWY_ATTR {
      auto sum = hn::Zero(d);
      for (size_t head = 0; head < 3 * kHeads; ++head)
        sum = hn::MulAdd(hn::Set(d, weights[head]), hn::LoadU(d, heads + (head * width) + i), sum);
      return sum;
    });
  }
  float* out = operands.out;
  for (int pixel = 0; pixel < side * side; ++pixel, out += channels) {
    attend(maps, map, pixel % side, pixel / side, width, folded.attention_share, attended);
    convolve(shifted, map, pixel % side, pixel / side, width, folded.filters.values.data(), convolved);
    // ACmix adds the two paths although one counts its channels by head and the other by element.
    std::fill_n(out, channels, 0.0F);
    for (size_t head = 0; head < kHeads; ++head) {
      for (size_t element = 0; element < width; ++element) {
        out[(head * width) + element] += attended[(element * kHeads) + head];
        out[(element * kHeads) + head] += convolved[(head * width) + element];
      }
    }
  }
}

}  // namespace
}  // namespace cropmap::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cropmap::inference::cpu {

HWY_EXPORT(attention_mix);

Kernel compile_attention_mix(const op::AttentionMix& op, const Weights& weights) {
  using Mix = op::AttentionMix;
  constexpr std::size_t kTaps = 9;
  FoldedMix folded = fold(weights, op);
  const auto width = static_cast<std::size_t>(folded.key_offsets.shape[1]);
  const std::vector<float> stored = folded.filters.values;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const std::size_t shift = i / kTaps % Mix::kShifts;
    const std::size_t channel = i / kTaps / Mix::kShifts;
    const std::size_t row = (((i % kTaps * Mix::kShifts) + shift) * Mix::kHeads) + (channel % Mix::kHeads);
    folded.filters.values[(row * width) + (channel / Mix::kHeads)] = stored[i];
  }
  return [side = op.side, folded = std::move(folded), shifts = weights.at(op.shifts()).values](
             const Operands& operands) { HWY_DYNAMIC_DISPATCH(attention_mix)(side, folded, shifts.data(), operands); };
}

}  // namespace cropmap::inference::cpu
#endif
