#include "preprocess/band_alignment.h"

#include <oneapi/tbb/parallel_for.h>

#include <opencv2/imgproc.hpp>

#include "core/held_source.h"
#include "preprocess/planes.h"
#include "preprocess/shift_field.h"

namespace cropmap::preprocess {
namespace {

constexpr int kRadius = 6;

/// How two bands are compared.
struct Likeness {
  cv::Mat1f (*view)(const cv::Mat1f& plane);
  /// A smaller shift may be this method's own error.
  double least_shift;
};

cv::Mat1f edges_of(const cv::Mat1f& plane) {
  cv::Mat1f across;
  cv::Mat1f down;
  cv::Sobel(plane, across, CV_32F, 1, 0);
  cv::Sobel(plane, down, CV_32F, 0, 1);
  cv::pow(across.mul(across) + down.mul(down), 0.25, across);
  return across;
}

constexpr Likeness kBrightness{[](const cv::Mat1f& plane) { return plane; }, 0.7};
/// Near-infrared looks like no visible band, but has its edges about where they do.
constexpr Likeness kEdges{edges_of, 1};

SourcePtr view_of(const Site& site, int band, const Likeness& likeness) {
  Block view(site.patch.window, 1);
  view.valid = site.patch.valid;
  const cv::Mat1f plane = likeness.view(plane_of(site.patch, band));
  view.values.assign(plane.begin(), plane.end());
  SourceInfo info;
  info.grid = {site.patch.window.right(), site.patch.window.bottom(), {}, {}, {}};
  return held(info, view);
}

/// What `measure` finds at about half of the sites or more.
std::optional<Point> agreed(const std::vector<Site>& sites,
                            const std::function<std::optional<Point>(const Site&)>& measure) {
  std::vector<Shift> shifts;
  for (const Site& site : sites) {
    if (const std::optional<Point> shift = measure(site)) shifts.push_back({{}, *shift});
  }
  const std::vector<Shift> group = largest_group(shifts, 0.25);
  return group.size() >= std::max<std::size_t>(2, sites.size() / 2) ? std::optional(mean_of(group)) : std::nullopt;
}

/// No value if the band is like no other.
std::optional<Point> shift_from_the_rest(const std::vector<Site>& sites, int band, const Likeness& likeness) {
  std::optional<Point> least;
  for (int other = std::max(0, band - 3); other < std::min(sites.front().patch.bands, band + 4); ++other) {
    if (other == band) continue;
    const std::optional<Point> shift = agreed(sites, [&](const Site& site) {
      const Block patch = view_of(site, band, likeness)->read(site.patch.window.grown(-kRadius));
      return match({patch, {}}, view_of(site, other, likeness), kRadius);
    });
    // A band that lies with any other is in place.
    if (shift && length(*shift) < likeness.least_shift) return Point{};
    if (shift && (!least || length(*shift) < length(*least))) least = shift;
  }
  return least;
}

}  // namespace

std::vector<Point> band_shifts(const std::vector<Site>& sites) {
  const int bands = sites.empty() ? 0 : sites.front().patch.bands;
  std::vector<Site> whole;
  for (const Site& site : sites) {
    const Window& window = site.patch.window;
    if (whole.size() < 6 && site.patch.all_valid() && std::min(window.width, window.height) >= 32)
      whole.push_back(site);
  }
  std::vector<Point> shifts(bands);
  if (whole.empty() || bands < 3) return shifts;
  tbb::parallel_for(0, bands, [&](int band) {
    const std::optional<Point> shift = shift_from_the_rest(whole, band, kBrightness);
    shifts[band] = shift ? *shift : shift_from_the_rest(whole, band, kEdges).value_or(Point{});
  });
  // Two bands that each point to the other leave it open which is out of place.
  const auto moved = std::ranges::count_if(shifts, [](Point shift) { return length(shift) > 0; });
  return 2 * moved < bands ? shifts : std::vector<Point>(bands);
}

}  // namespace cropmap::preprocess
