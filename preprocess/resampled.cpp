#include "preprocess/resampled.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"

namespace cropmap::preprocess {
namespace {

/// Keys' kernel with a = -0.5, which reproduces quadratics.
double cubic(double distance) {
  const double d = std::abs(distance);
  if (d < 1) return (((1.5 * d) - 2.5) * d * d) + 1;
  return d < 2 ? (((((-0.5 * d) + 2.5) * d) - 4) * d) + 2 : 0;
}

/// The source pixels and weights that make each of a run of target pixels, along one axis.
struct Taps {
  int per_pixel = 0;
  /// The range of source pixels that is touched.
  int start = 0;
  int length = 0;
  /// For each target pixel, counted from `start`.
  std::vector<int> first;
  std::vector<int> nearest;
  std::vector<float> weights;

  Taps(double origin, double step, int target_start, int count) : first(count), nearest(count) {
    const double stretch = std::max(1.0, std::abs(step));
    per_pixel = static_cast<int>(std::ceil(4 * stretch));
    std::vector<double> kernel(per_pixel);
    for (int i = 0; i < count; ++i) {
      const double centre = std::clamp(origin + (step * (target_start + i + 0.5)), -1e9, 1e9);
      nearest[i] = static_cast<int>(std::floor(centre));
      first[i] = static_cast<int>(std::floor(centre - (2 * stretch) + 0.5));
      for (int tap = 0; tap < per_pixel; ++tap) kernel[tap] = cubic((first[i] + tap + 0.5 - centre) / stretch);
      const double total = std::accumulate(kernel.begin(), kernel.end(), 0.0);
      for (const double weight : kernel) weights.push_back(static_cast<float>(weight / total));
    }
    start = std::min(first.front(), first.back());
    length = std::abs(first.back() - first.front()) + per_pixel;
    for (int i = 0; i < count; ++i) {
      first[i] -= start;
      nearest[i] -= start;
    }
  }

  int count() const { return static_cast<int>(first.size()); }
  const float* weights_of(int pixel) const { return &weights[static_cast<std::size_t>(pixel) * per_pixel]; }
};

void convolve(std::span<const float> source, const Taps& across, const Taps& down, std::span<float> target) {
  const auto width = static_cast<std::size_t>(across.count());
  std::vector<float> narrowed(width * down.length);
  for (std::size_t row = 0; std::cmp_less(row, down.length); ++row) {
    for (int column = 0; column < across.count(); ++column) {
      const float* weights = across.weights_of(column);
      narrowed[(row * width) + column] = std::inner_product(
          weights, weights + across.per_pixel, &source[(row * across.length) + across.first[column]], 0.0F);
    }
  }
  for (int row = 0; row < down.count(); ++row) {
    float* sums = &target[row * width];
    for (int tap = 0; tap < down.per_pixel; ++tap) {
      const float weight = down.weights_of(row)[tap];
      const float* line = &narrowed[(down.first[row] + tap) * width];
      for (std::size_t i = 0; i < width; ++i) sums[i] += weight * line[i];
    }
  }
}

class Resampled final : public Source {
 public:
  Resampled(SourcePtr source, const Grid& target)
      : Source(source->info()),
        source_(std::move(source)),
        to_source_(source_->grid().transform.inverse().after(target.transform)) {
    const auto& terms = to_source_.terms;
    constexpr double kLargestDriftPixels = 0.01;
    if (std::abs(terms[2]) * target.height > kLargestDriftPixels ||
        std::abs(terms[4]) * target.width > kLargestDriftPixels) {
      throw InputError("{} is rotated against the grid it must match. Warp both to north-up with gdalwarp.",
                       info().name);
    }
    const double step = std::max({1.0, std::abs(terms[1]), std::abs(terms[5])});
    constexpr int kLargestStep = 256;
    if (step > kLargestStep) {
      throw InputError("{} would have to shrink {:.0f} times, and the limit is {}.", info().name, step, kLargestStep);
    }
    piece_size_ = std::max(1, static_cast<int>(1024 / step));
    mutable_info().grid = target;
    mutable_info().steps.push_back(std::format("cubic resampling to {:.4g} m", target.resolution().value_or(0)));
  }

 private:
  Block read_inside(const Window& window) const override {
    if (std::max(window.width, window.height) <= piece_size_) return read_piece(window);
    Block block(window, band_count());
    for (const Window& piece : split(window, piece_size_)) block.paste(read_piece(piece));
    return block;
  }

  Block read_piece(const Window& window) const {
    const Taps across(to_source_.terms[0], to_source_.terms[1], window.x, window.width);
    const Taps down(to_source_.terms[3], to_source_.terms[5], window.y, window.height);
    const Block input = source_->read({across.start, down.start, across.length, down.length});
    Block block(window, band_count());
    if (!input.any_valid()) return block;
    for (int band = 0; band < block.bands; ++band) convolve(input.plane(band), across, down, block.plane(band));
    if (input.valid_count() == input.valid.size()) {
      std::ranges::fill(block.valid, 1);
    } else {
      make_up_for_gaps(input, across, down, block);
    }
    return block;
  }

  /// Counts the weight that was missed rather than the weight that was found. Away from gaps it is exactly zero, so
  /// a pixel comes out the same to the last bit whether or not its window has a gap somewhere else.
  static void make_up_for_gaps(const Block& input, const Taps& across, const Taps& down, Block& block) {
    std::vector<float> gaps(input.valid.size());
    std::ranges::transform(input.valid, gaps.begin(), [](std::uint8_t valid) { return valid != 0 ? 0.0F : 1.0F; });
    std::vector<float> missed(block.valid.size());
    convolve(gaps, across, down, missed);
    std::size_t pixel = 0;
    for (const int row : down.nearest) {
      for (const int column : across.nearest) {
        const std::size_t nearest = (static_cast<std::size_t>(row) * across.length) + column;
        block.valid[pixel] = input.valid[nearest];
        for (int band = 0; band < block.bands && missed[pixel] != 0; ++band) {
          float& value = block.plane(band)[pixel];
          // With little weight left, the kernel's negative lobes would dominate.
          value = missed[pixel] < 0.8F ? value / (1 - missed[pixel]) : input.plane(band)[nearest];
        }
        ++pixel;
      }
    }
    block.clear_invalid();
  }

  SourcePtr source_;
  Affine to_source_;
  /// Bounds how much of the source is held at once.
  int piece_size_ = 0;
};

}  // namespace

SourcePtr resampled(SourcePtr source, const Grid& target) {
  return std::make_shared<Resampled>(std::move(source), target);
}

}  // namespace cropmap::preprocess
