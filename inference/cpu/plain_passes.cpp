#include "inference/cpu/plain_passes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "inference/cpu/passes.h"

namespace cropmap::inference::cpu {

using std::size_t;

void copy_channels(const float* x, Extent extent, size_t count, float* out, size_t out_channels) {
  for (size_t pixel = 0; pixel < extent.pixels(); ++pixel)
    std::copy_n(x + (pixel * extent.channels), count, out + (pixel * out_channels));
}

void spread_pixels(const float* x, Extent extent, size_t side, float* out) {
  const size_t run = extent.channels / side;
  for (size_t row = 0; row < extent.height * side; ++row) {
    copy_channels(x + (row / side * extent.row_size()) + (row % side * run), {1, extent.width, extent.channels}, run,
                  out + (row * extent.width * run), run);
  }
}

void merge_patches(const float* x, Extent extent, float* out) {
  for (size_t row = 0; row < extent.height; row += 2) {
    for (size_t column = 0; column < extent.width; column += 2) {
      for (size_t part = 0; part < 4; ++part) {
        out = std::copy_n(x + ((row + (part % 2)) * extent.row_size()) + ((column + (part / 2)) * extent.channels),
                          extent.channels, out);
      }
    }
  }
}

void softmax_of_channels(const float* x, Extent extent, float* out) {
  for (size_t at = 0; at < extent.size(); at += extent.channels) {
    const std::span scores(x + at, extent.channels);
    const std::span shares(out + at, extent.channels);
    std::ranges::transform(scores, shares.begin(),
                           [peak = std::ranges::max(scores)](float score) { return std::exp(score - peak); });
    const float total = std::reduce(shares.begin(), shares.end());
    for (float& share : shares) share /= total;
  }
}

void reconstruct(const float* x, Extent extent, float* out) {
  const size_t channels = extent.channels;
  const size_t group_size = channels / op::Reconstruct::kGroups;
  std::vector<float> limits(channels);
  mean(x, extent, limits.data());
  for (size_t first = 0; first < channels; first += group_size) {
    const std::span group = std::span(limits).subspan(first, group_size);
    std::ranges::fill(group, std::reduce(group.begin(), group.end()) / static_cast<float>(group_size));
  }
  const size_t half = channels / 2;
  for (size_t pixel = 0; pixel < extent.pixels(); ++pixel, x += channels, out += channels) {
    for (size_t i = 0; i < half; ++i) {
      const float moved = (x[half + i] < limits[half + i] ? x[half + i] : 0) - (x[i] < limits[i] ? x[i] : 0);
      out[i] = x[i] + moved;
      out[half + i] = x[half + i] - moved;
    }
  }
}

void silu(const float* x, Extent extent, float* out) {
  std::transform(x, x + extent.size(), out, [](float value) { return value / (1 + std::exp(-value)); });
}

void splines(const float* x, Extent extent, float* out) {
  const auto cubed = [](float value) { return value > 0 ? value * value * value : 0; };
  for (const float value : std::span(x, extent.size())) {
    for (int spline = 0; spline < op::Splines::kCount; ++spline) {
      const float distance = std::abs((value / op::Splines::kSpacing) - op::Splines::centre(spline));
      *out++ = (cubed(2 - distance) - (4 * cubed(1 - distance))) / 6;
    }
  }
}

void strip_factors(const op::StripFactors& op, const float* x, float* out) {
  const auto side = static_cast<size_t>(op.side);
  std::vector<float> lines(4 * side);
  pool_strips(x, {side, side, 2}, lines.data());
  const Array averages = op.membership(true);
  const auto along = [&](const float* means) {
    std::vector<float> strips(op.strips());
    for (size_t i = 0; i < averages.values.size(); ++i) strips[i / side] += averages.values[i] * means[2 * (i % side)];
    if (op.suppresses) {
      const float peak = std::ranges::max(strips);
      for (float& strip : strips) strip = strip >= peak ? 1 - op::StripFactors::kSuppression : 1;
    } else {
      softmax_of_channels(strips.data(), {1, 1, strips.size()}, strips.data());
    }
    std::vector<float> factors(side);
    for (int position = 0; position < op.side; ++position) factors[position] = strips[op.strip_of(position)];
    return factors;
  };
  const std::vector<float> columns = along(&lines[(2 * side) + 1]);
  for (const float row : along(lines.data())) {
    for (const float column : columns) *out++ = op.suppresses ? row * column : 1 + row + column;
  }
}

}  // namespace cropmap::inference::cpu
