#include "inference/cpu/rounding.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inference/cpu/rounding.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include "inference/cpu/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace cropmap::inference::cpu::HWY_NAMESPACE {
namespace {

size_t quantise(const float* x, Extent extent, const float* factors, std::uint8_t* out, size_t pixel_stride) {
  const size_t channels = extent.channels;
  size_t strays = 0;
  for (size_t pixel = 0; pixel < extent.pixels(); ++pixel, x += channels, out += pixel_stride) {
    in_lanes(channels, [&strays, x, factors, out](auto d, size_t i) HWY_ATTR {
      const hn::RebindToSigned<decltype(d)> whole_tag;
      const hn::Rebind<std::uint8_t, decltype(d)> byte_tag;
      // Adding 2^23 rounds to a whole number and leaves it in the low bits. NaN does not pass for one.
      const auto shift = hn::Set(d, 0x1p23F);
      const auto shifted = hn::MulAdd(hn::LoadU(d, x + i), hn::LoadU(d, factors + i), shift);
      const auto whole = hn::Sub(hn::BitCast(whole_tag, shifted), hn::BitCast(whole_tag, shift));
      const auto stray = hn::Ne(hn::ShiftRight<8>(whole), hn::Zero(whole_tag));
      if (HWY_UNLIKELY(!hn::AllFalse(whole_tag, stray))) strays += hn::CountTrue(whole_tag, stray);
      hn::StoreU(hn::DemoteTo(byte_tag, whole), byte_tag, out + i);
    });
  }
  return strays;
}

void round_to_half(std::span<float> values) {
  assign(values.data(), values.size(), [=](auto d, size_t i) HWY_ATTR {
    return hn::PromoteTo(d, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(d)>(), hn::LoadU(d, &values[i])));
  });
}

}  // namespace
}  // namespace cropmap::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cropmap::inference::cpu {

HWY_EXPORT(quantise);
HWY_EXPORT(round_to_half);

std::size_t quantise(const float* x, Extent extent, const float* factors, std::uint8_t* out, std::size_t pixel_stride) {
  return HWY_DYNAMIC_DISPATCH(quantise)(x, extent, factors, out, pixel_stride);
}
void round_to_half(std::span<float> values) { HWY_DYNAMIC_DISPATCH(round_to_half)(values); }

}  // namespace cropmap::inference::cpu
#endif
