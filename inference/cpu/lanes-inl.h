// Highway includes this once for each instruction set, so the guard toggles.
#if defined(CROPMAP_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CROPMAP_LANES_INL_H
#undef CROPMAP_LANES_INL_H
#else
#define CROPMAP_LANES_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cropmap::inference::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

/// Calls `body(tag, index)` over `count` floats, in the widest vectors that fit.
template <typename Body>
HWY_INLINE void in_lanes(size_t count, const Body& body) {
  size_t i = 0;
  for (const hn::ScalableTag<float> d; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) body(d, i);
  for (const hn::CappedTag<float, 8> d; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) body(d, i);
  for (const hn::CappedTag<float, 1> d; i < count; ++i) body(d, i);
}

/// Sets `count` floats to `value(tag, index)`.
template <typename Value>
HWY_INLINE void assign(float* out, size_t count, const Value& value) {
  in_lanes(count, [&](auto d, size_t i) HWY_ATTR { hn::StoreU(value(d, i), d, out + i); });
}

}  // namespace cropmap::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
