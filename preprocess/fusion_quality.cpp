#include "preprocess/fusion_quality.h"

#include <bit>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <valarray>

#include "core/held_source.h"
#include "preprocess/bands.h"
#include "preprocess/sun.h"
#include "preprocess/warp.h"

namespace cropmap::preprocess {
namespace {

using Hypercomplex = std::valarray<double>;

constexpr int kSquare = 32;
/// Filters are lopsided near a patch's edge.
constexpr int kBorder = 8;

/// In a Cayley-Dickson algebra the product of units i and j is unit i ^ j, times this.
double sign_of_product(unsigned i, unsigned j) {
  double sign = 1;
  for (unsigned half = std::bit_floor(i | j); half > 0; half /= 2) {
    // (a, b)(c, d) = (ac - d* b, da + b c*)
    const bool upper_i = (i & half) != 0;
    const bool upper_j = (j & half) != 0;
    i &= ~half;
    j &= ~half;
    if (upper_i && (j != 0) != upper_j) sign = -sign;
    if (upper_j) std::swap(i, j);
  }
  return sign;
}

Hypercomplex pixel_of(const Block& block, int x, int y, std::size_t size) {
  Hypercomplex pixel(size);
  for (int band = 0; band < block.bands; ++band) pixel[band] = block.plane(band)[block.window.offset(x, y)];
  return pixel;
}

double squared(const Hypercomplex& number) { return (number * number).sum(); }

void for_each_pixel(const Window& window, const auto& visit) {
  for (int y = window.y; y < window.bottom(); ++y) {
    for (int x = window.x; x < window.right(); ++x) visit(x, y);
  }
}

SourcePtr as_source(const Block& block, int scale) {
  SourceInfo info;
  info.grid = {block.window.width, block.window.height, {{0, 1.0 * scale, 0, 0, 0, 1.0 * scale}}, {}, {}};
  Block moved = block;
  moved.window = info.grid.window();
  return held(info, std::move(moved));
}

Block all_of(const SourcePtr& source) { return source->read(source->grid().window()); }

/// Both images of one site, on grids that nest.
struct Pair {
  SourcePtr colours;
  SourcePtr pan;

  Pair reduced(int ratio) const {
    // Panchromatic optics pass 0.15 at the Nyquist frequency where the others pass 0.3. This blur is the difference.
    Block softer = all_of(pan);
    cv::Mat1f plane(softer.window.height, softer.window.width, softer.values.data());
    cv::GaussianBlur(plane, plane, {}, 0.375 * ratio);
    return {resampled(colours, colours->grid().coarser(ratio), Kernel::sensor),
            resampled(as_source(softer, 1), colours->grid(), Kernel::sensor)};
  }
  SourcePtr coarse(const SourcePtr& fine) const { return resampled(fine, colours->grid(), Kernel::sensor); }
  SourcePtr enlarged(const SourcePtr& coarse) const { return resampled(coarse, pan->grid()); }
};

std::vector<SourcePtr> fuse(const std::vector<Pair>& pairs, GramSchmidt variant) {
  std::vector<PairSample> samples(pairs.size());
  std::ranges::transform(pairs, samples.begin(), [](const Pair& pair) {
    return PairSample{all_of(pair.colours), all_of(pair.coarse(pair.pan))};
  });
  const Sharpening fit = fit_sharpening(samples, variant).value_or(Sharpening{});
  std::vector<SourcePtr> fused(pairs.size());
  std::ranges::transform(pairs, fused.begin(),
                         [&](const Pair& pair) { return sharpened(pair.enlarged(pair.colours), pair.pan, fit); });
  return fused;
}

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  double operator()() const { return sum / count; }
};

Window without_border(const Block& block) { return block.window.grown(-kBorder); }

void add_q2n(const Block& reference, const Block& image, Mean& mean) {
  const Window inner = without_border(reference);
  for (const Window& square : split({0, 0, inner.width, inner.height}, kSquare)) {
    if (square.width == kSquare && square.height == kSquare)
      mean.add(q2n(reference, image, square.moved(inner.x, inner.y)));
  }
}

void score_reduced(const std::vector<Pair>& pairs, int ratio, GramSchmidt variant, FusionQuality& quality) {
  std::vector<Pair> reduced(pairs.size());
  std::ranges::transform(pairs, reduced.begin(), [&](const Pair& pair) { return pair.reduced(ratio); });
  const std::size_t bands = pairs[0].colours->band_count();
  Hypercomplex errors(bands);
  Hypercomplex totals(bands);
  Mean angle;
  Mean index;
  for (auto pair = pairs.begin(); const SourcePtr& fused : fuse(reduced, variant)) {
    const Block reference = all_of(pair++->colours);
    const Block image = all_of(fused);
    for_each_pixel(without_border(reference), [&](int x, int y) {
      const Hypercomplex wanted = pixel_of(reference, x, y, bands);
      const Hypercomplex found = pixel_of(image, x, y, bands);
      errors += (found - wanted) * (found - wanted);
      totals += wanted;
      const double lengths = std::sqrt(squared(wanted) * squared(found));
      angle.add(lengths > 0 ? std::acos(std::clamp((wanted * found).sum() / lengths, -1.0, 1.0)) : 0);
    });
    add_q2n(reference, image, index);
  }
  quality.ergas =
      100.0 / ratio * std::sqrt((errors / totals / totals).sum() * angle.count / static_cast<double>(bands));
  quality.sam_degrees = angle() / kRadiansPerDegree;
  quality.q2n = index();
}

double hqnr(const std::vector<Pair>& pairs, GramSchmidt variant) {
  const int bands = pairs[0].colours->band_count();
  Mean spectral;
  std::vector<Mean> fine(bands);
  std::vector<Mean> coarse(bands);
  for (auto pair = pairs.begin(); const SourcePtr& fused : fuse(pairs, variant)) {
    add_q2n(all_of(pair->colours), all_of(pair->coarse(fused)), spectral);
    const Block pan = all_of(pair->pan);
    const Block smooth_pan = all_of(pair->enlarged(pair->coarse(pair->pan)));
    for (int band = 0; band < bands; ++band) {
      add_q2n(all_of(picked(fused, {band})), pan, fine[band]);
      add_q2n(all_of(pair->enlarged(picked(pair->colours, {band}))), smooth_pan, coarse[band]);
    }
    ++pair;
  }
  Mean spatial_distortion;
  for (int band = 0; band < bands; ++band) spatial_distortion.add(std::abs(fine[band]() - coarse[band]()));
  return spectral() * (1 - spatial_distortion());
}

}  // namespace

double q2n(const Block& reference, const Block& image, const Window& window) {
  const unsigned size = std::bit_ceil(static_cast<unsigned>(reference.bands));
  const auto count = static_cast<double>(window.area());
  Hypercomplex first_mean(size);
  Hypercomplex second_mean(size);
  for_each_pixel(window, [&](int x, int y) {
    first_mean += pixel_of(reference, x, y, size) / count;
    second_mean += pixel_of(image, x, y, size) / count;
  });
  Hypercomplex covariance(size);
  double variances = 0;
  for_each_pixel(window, [&](int x, int y) {
    const Hypercomplex first = pixel_of(reference, x, y, size) - first_mean;
    const Hypercomplex second = pixel_of(image, x, y, size) - second_mean;
    variances += squared(first) + squared(second);
    for (unsigned i = 0; i < size; ++i) {
      for (unsigned j = 0; j < size; ++j)
        covariance[i ^ j] += sign_of_product(i, j) * first[i] * (j == 0 ? second[j] : -second[j]);
    }
  });
  const double means = squared(first_mean) + squared(second_mean);
  const double brightness = means > 0 ? 2 * std::sqrt(squared(first_mean) * squared(second_mean)) / means : 1;
  // For one band this is the plain index, which has a sign.
  const double likeness = size == 1 ? covariance[0] : std::sqrt(squared(covariance));
  return brightness * (variances > 0 ? 2 * likeness / variances : 1);
}

std::optional<FusionQuality> assess_fusion(const std::vector<Site>& sites, const SourcePtr& pan, int ratio,
                                           GramSchmidt variant) {
  std::vector<Pair> pairs;
  for (const auto& [patch, to_pan] : sites) {
    const Window& window = patch.window;
    if (!patch.all_valid() || std::min(window.width, window.height) < kSquare + (2 * kBorder) + 4) continue;
    const Block fine =
        seen_through(pan, to_pan.after({{0, 1.0 / ratio, 0, 0, 0, 1.0 / ratio}}),
                     {window.x * ratio, window.y * ratio, window.width * ratio, window.height * ratio}, Kernel::cubic);
    // The two images may end a few pixels apart.
    Block inner(fine.window.grown(-2 * ratio), 1);
    inner.paste(fine);
    Block colours(window.grown(-2), patch.bands);
    colours.paste(patch);
    if (inner.all_valid()) pairs.push_back({as_source(colours, ratio), as_source(inner, 1)});
  }
  if (pairs.empty()) return std::nullopt;
  FusionQuality quality{.hqnr = hqnr(pairs, variant)};
  score_reduced(pairs, ratio, variant, quality);
  return quality;
}

}  // namespace cropmap::preprocess
