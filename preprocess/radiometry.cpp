#include "preprocess/radiometry.h"

#include <algorithm>

namespace cropmap::preprocess {
namespace {

/// Changes each band's values in place.
SourcePtr pointwise(const SourceInfo& info, SourcePtr source, std::function<void(int band, std::span<float>)> change) {
  return make_source(info, [source = std::move(source), change = std::move(change)](const Window& window) {
    Block block = source->read(window);
    if (!block.any_valid()) return block;
    for (int band = 0; band < block.bands; ++band) change(band, block.plane(band));
    block.clear_invalid();
    return block;
  });
}

}  // namespace

double Response::operator()(double value) const {
  const double y = (gain * value) + offset;
  return y / (1 + (albedo * y));
}

double Response::inverse(double result) const { return ((result / (1 - (albedo * result))) - offset) / gain; }

SourcePtr converted(SourcePtr source, std::vector<Response> responses, ValueKind kind) {
  SourceInfo info = source->info();
  info.kind = kind;
  info.stored_as_integers = false;
  return pointwise(info, std::move(source), [responses = std::move(responses)](int band, std::span<float> values) {
    const auto gain = static_cast<float>(responses[band].gain);
    const auto offset = static_cast<float>(responses[band].offset);
    const auto albedo = static_cast<float>(responses[band].albedo);
    for (float& value : values) {
      const float y = (gain * value) + offset;
      value = y / (1 + (albedo * y));
    }
  });
}

SourcePtr rounded(SourcePtr source, const Encoding& encoding) {
  if (encoding.type != Encoding::Type::uint16) return source;
  const SourceInfo info = source->info();
  return pointwise(info, std::move(source), [encoding, bands = info.bands](int band, std::span<float> values) {
    const Encoding::Step step = encoding.step_of(bands[band]);
    for (float& value : values) value = step.decode(static_cast<float>(Encoding::nearest_uint16(step.encode(value))));
  });
}

Response empirical_line(std::span<const Point> panels) {
  Point mean;
  for (const Point panel : panels) mean = mean + (panel * (1 / static_cast<double>(panels.size())));
  if (std::ranges::all_of(panels, [&](Point panel) { return panel.y == panels[0].y; })) return {mean.y / mean.x};
  double product = 0;
  double square = 0;
  for (const Point panel : panels) {
    product += (panel.x - mean.x) * (panel.y - mean.y);
    square += (panel.x - mean.x) * (panel.x - mean.x);
  }
  return {product / square, mean.y - (product / square * mean.x)};
}

}  // namespace cropmap::preprocess
