#include "preprocess/fusion_quality.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "core/held_source.h"
#include "preprocess/bands.h"
#include "preprocess/sun.h"
#include "preprocess/warp.h"

namespace cropmap::preprocess {
namespace {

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

/// A row for each band, of the pixels in `window`.
cv::Mat1d rows_of(const Block& block, const Window& window) {
  cv::Mat1d rows(block.bands, static_cast<int>(window.area()));
  for (int band = 0; band < block.bands; ++band) {
    for (int y = window.y; y < window.bottom(); ++y) {
      std::copy_n(&block.plane(band)[block.window.offset(window.x, y)], window.width,
                  rows[band] + window.offset(window.x, y));
    }
  }
  return rows;
}

/// Takes each row's mean out of it, and returns the sum of their squares.
double centre(cv::Mat1d& rows) {
  double squares = 0;
  for (int band = 0; band < rows.rows; ++band) {
    const std::span row(rows[band], rows.cols);
    const double mean = std::reduce(row.begin(), row.end()) / rows.cols;
    for (double& value : row) value -= mean;
    squares += mean * mean;
  }
  return squares;
}

cv::Mat1d summed(const cv::Mat& values, int dimension) {
  cv::Mat1d sums;
  cv::reduce(values, sums, dimension, cv::REDUCE_SUM);
  return sums;
}

SourcePtr as_source(Block block, const Affine& transform) {
  SourceInfo info;
  info.grid = {block.window.width, block.window.height, transform, {}, {}};
  block.window = info.grid.window();
  return held(info, std::move(block));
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
            resampled(as_source(softer, {}), colours->grid(), Kernel::sensor)};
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
  const int bands = pairs[0].colours->band_count();
  cv::Mat1d errors(bands, 1, 0.0);
  cv::Mat1d totals(bands, 1, 0.0);
  Mean angle;
  Mean index;
  for (auto pair = pairs.begin(); const SourcePtr& fused : fuse(reduced, variant)) {
    const Block reference = all_of(pair++->colours);
    const Block image = all_of(fused);
    const cv::Mat1d wanted = rows_of(reference, without_border(reference));
    const cv::Mat1d found = rows_of(image, without_border(reference));
    errors += summed((found - wanted).mul(found - wanted), 1);
    totals += summed(wanted, 1);
    const cv::Mat1d products = summed(wanted.mul(found), 0);
    const cv::Mat1d squares(summed(wanted.mul(wanted), 0).mul(summed(found.mul(found), 0)));
    for (int i = 0; i < products.cols; ++i) {
      if (squares(i) > 0) angle.add(std::acos(std::clamp(products(i) / std::sqrt(squares(i)), -1.0, 1.0)));
    }
    add_q2n(reference, image, index);
  }
  quality.ergas = 100.0 / ratio * std::sqrt(cv::mean(errors / totals.mul(totals))[0] * angle.count);
  quality.sam_degrees = angle() / kRadiansPerDegree;
  quality.q2n = index();
}

double hqnr(const std::vector<Pair>& pairs, GramSchmidt variant) {
  const int bands = pairs[0].colours->band_count();
  Mean spectral;
  std::vector<Mean> fine(bands);
  std::vector<Mean> coarse(bands);
  for (auto pair = pairs.begin(); const SourcePtr& fused : fuse(pairs, variant)) {
    const SourcePtr image = as_source(all_of(fused), {});
    add_q2n(all_of(pair->colours), all_of(pair->coarse(image)), spectral);
    const Block pan = all_of(pair->pan);
    const Block smooth_pan = all_of(pair->enlarged(pair->coarse(pair->pan)));
    for (int band = 0; band < bands; ++band) {
      add_q2n(all_of(picked(image, {band})), pan, fine[band]);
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
  cv::Mat1d first = rows_of(reference, window);
  cv::Mat1d second = rows_of(image, window);
  const double first_mean = centre(first);
  const double second_mean = centre(second);
  const auto bands = static_cast<unsigned>(reference.bands);
  std::vector<double> covariance(std::bit_ceil(bands));
  for (unsigned i = 0; i < bands; ++i) {
    for (unsigned j = 0; j < bands; ++j) {
      const double conjugation = j == 0 ? 1 : -1;
      covariance[i ^ j] +=
          sign_of_product(i, j) * conjugation * first.row(static_cast<int>(i)).dot(second.row(static_cast<int>(j)));
    }
  }
  const double variances = first.dot(first) + second.dot(second);
  const double brightness =
      first_mean + second_mean > 0 ? 2 * std::sqrt(first_mean * second_mean) / (first_mean + second_mean) : 1;
  // For one band this is the plain index, which has a sign.
  const double likeness = bands == 1 ? covariance[0] : cv::norm(covariance);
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
    if (inner.all_valid())
      pairs.push_back({as_source(colours, {{0, 1.0 * ratio, 0, 0, 0, 1.0 * ratio}}), as_source(inner, {})});
  }
  if (pairs.empty()) return std::nullopt;
  FusionQuality quality{.hqnr = hqnr(pairs, variant)};
  score_reduced(pairs, ratio, variant, quality);
  return quality;
}

}  // namespace cropmap::preprocess
