#include "preprocess/matching.h"

#include <opencv2/imgproc.hpp>

#include "core/held_source.h"
#include "preprocess/planes.h"
#include "preprocess/warp.h"

namespace cropmap::preprocess {
namespace {

cv::Mat1f brightness_of(const Block& block) {
  cv::Mat1f sum = plane_of(block, 0);
  for (int band = 1; band < block.bands; ++band) sum += plane_of(block, band);
  return sum;
}

/// Takes away what varies slowly, such as haze, which two images need not share. Zero outside the mask.
class DetailFilter {
 public:
  explicit DetailFilter(const cv::Mat1b& mask) {
    mask.convertTo(weights_, CV_32F, 1.0 / 255);
    coverage_ = cv::max(blurred(weights_), 1e-6);
  }

  cv::Mat1f operator()(const cv::Mat1f& plane) const {
    return cv::Mat1f(plane - (blurred(plane.mul(weights_)) / coverage_)).mul(weights_);
  }

 private:
  static cv::Mat1f blurred(const cv::Mat1f& plane) {
    cv::Mat1f result;
    cv::blur(plane, result, {9, 9});
    return result;
  }

  cv::Mat1f weights_;
  cv::Mat1f coverage_;
};

cv::Mat1f detail_of(const Block& block) { return DetailFilter(mask_of(block))(brightness_of(block)); }

/// How far the peak lies from the middle, to a fraction of a pixel. No value if it is at the edge.
std::optional<Point> peak_of(const cv::Mat1f& scores) {
  cv::Point peak;
  cv::minMaxLoc(scores, nullptr, nullptr, nullptr, &peak);
  if (!cv::Rect(1, 1, scores.cols - 2, scores.rows - 2).contains(peak)) return std::nullopt;
  const auto vertex = [&](cv::Point step) {
    const double before = scores(peak - step);
    const double after = scores(peak + step);
    return (after - before) / std::max(2 * ((2.0 * scores(peak)) - before - after), 1e-9);
  };
  const int radius = scores.cols / 2;
  return Point{peak.x - radius + vertex({1, 0}), peak.y - radius + vertex({0, 1})};
}

/// By normalised cross-correlation, of either sign: a field that is bright in one band may be dark in another.
std::optional<Point> search(const Block& patch, const Block& surroundings) {
  cv::Mat1f scores;
  cv::matchTemplate(detail_of(surroundings), detail_of(patch), scores, cv::TM_CCORR_NORMED);
  return peak_of(cv::abs(scores));
}

/// One step of Gauss-Newton on "the other image, moved, is some mixture of the patch's bands".
std::optional<Point> refinement(const Site& site, const SourcePtr& other, Point shift) {
  constexpr double kNudge = 0.05;
  const auto view = [&](Point nudge) {
    return seen_through(other, site.to_other_after(shift + nudge), site.patch.window, Kernel::sensor);
  };
  const Block seen = view({});
  // Beside a gap, the kernel is lopsided and pulls the view away from it.
  cv::Mat1b mask;
  cv::erode(mask_of(seen) & mask_of(site.patch), mask, cv::Mat(), {-1, -1}, 2);
  const int count = cv::countNonZero(mask);
  if (count < 200) return std::nullopt;

  const DetailFilter detail(mask);
  const cv::Mat1f target = brightness_of(seen);
  std::vector<cv::Mat1f> terms{detail((target - brightness_of(view({kNudge, 0}))) / kNudge),
                               detail((target - brightness_of(view({0, kNudge}))) / kNudge)};
  for (int band = 0; band < site.patch.bands; ++band) terms.push_back(detail(plane_of(site.patch, band)));
  const cv::Mat1f wanted = detail(target);
  const double variation = wanted.dot(wanted);
  // Rounding alone gives a flat image this much.
  if (variation <= 1e-10 * target.dot(target)) return std::nullopt;

  const auto size = static_cast<int>(terms.size());
  cv::Mat1d normal(size, size);
  cv::Mat1d right(size, 1);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) normal(i, j) = normal(j, i) = terms[i].dot(terms[j]);
    normal(i, i) = (normal(i, i) * (1 + 1e-7)) + 1e-30;
    right(i) = terms[i].dot(wanted);
  }
  const cv::Mat1d inverse(normal.inv(cv::DECOMP_SVD));
  const cv::Mat1d solution(inverse * right);
  const double unexplained = std::max(0.0, variation - solution.dot(right));
  const double uncertainty = std::sqrt(unexplained / count * (inverse(0, 0) + inverse(1, 1)));
  const Point step{solution(0), solution(1)};
  if (unexplained > 0.7 * variation || uncertainty > 0.1 || length(step) > 1) return std::nullopt;
  return step;
}

}  // namespace

std::optional<Point> match(const Site& site, const SourcePtr& other, int radius) {
  const Window searched = site.patch.window.grown(radius);
  Box needed;
  for (const Point corner : lattice_over(searched.grown(4), 2)) needed.add(site.to_other(corner));
  const Window window = needed.window().intersection(other->grid().window());
  if (window.empty()) return std::nullopt;
  SourceInfo info;
  info.grid = {other->grid().width, other->grid().height, {}, {}, {}};
  const SourcePtr near = held(info, other->read(window));

  std::optional<Point> shift = search(site.patch, seen_through(near, site.to_other, searched, Kernel::sensor));
  for (int iteration = 0; shift && iteration < 5; ++iteration) {
    const std::optional<Point> step = refinement(site, near, *shift);
    if (!step) return std::nullopt;
    shift = *shift + *step;
    if (length(*step) < 0.04) return shift;
  }
  return std::nullopt;
}

std::optional<Point> common_shift(const std::vector<PatchPair>& pairs, int radius) {
  constexpr double kLeastCorrelation = 0.25;
  const int side = (2 * radius) + 1;
  // Of shifts that fit a repeating pattern equally well, the smallest wins.
  cv::Mat1f preference(side, side);
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      preference(row, column) =
          static_cast<float>(1 - (0.1 * length({column - radius + 0.0, row - radius + 0.0}) / radius));
  }
  std::array halves{cv::Mat1f(side, side, 0.0F), cv::Mat1f(side, side, 0.0F)};
  double patch_energy = 0;
  double other_energy = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const cv::Mat1f patch = detail_of(pairs[i].patch);
    const cv::Mat1f surroundings = detail_of(pairs[i].surroundings);
    cv::Mat1f scores;
    cv::matchTemplate(surroundings, patch, scores, cv::TM_CCORR);
    halves.at(i % 2) += scores.mul(preference);
    patch_energy += patch.dot(patch);
    other_energy += cv::norm(surroundings({radius, radius, patch.cols, patch.rows}), cv::NORM_L2SQR);
  }
  const std::optional<Point> first = peak_of(halves[0]);
  const std::optional<Point> second = peak_of(halves[1]);
  const cv::Mat1f all(halves[0] + halves[1]);
  double best = 0;
  cv::minMaxLoc(all, nullptr, &best);
  if (!first || !second || length(*first - *second) > 2 ||
      best <= kLeastCorrelation * std::sqrt(patch_energy * other_energy))
    return std::nullopt;
  return peak_of(all);
}

}  // namespace cropmap::preprocess
