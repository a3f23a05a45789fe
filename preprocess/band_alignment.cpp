#include "preprocess/band_alignment.h"

#include <oneapi/tbb/parallel_for.h>

#include <opencv2/imgproc.hpp>

#include "core/held_source.h"
#include "preprocess/planes.h"
#include "preprocess/shift_field.h"

namespace cropmap::preprocess {
namespace {

constexpr double kLeastShift = 0.4;
constexpr int kRadius = 6;

/// The strength of a band's edges. Near-infrared looks like no visible band, but has its edges where they do.
SourcePtr edges_of(const Site& site, int band) {
  cv::Mat1f across;
  cv::Mat1f down;
  cv::Sobel(plane_of(site.patch, band), across, CV_32F, 1, 0);
  cv::Sobel(plane_of(site.patch, band), down, CV_32F, 0, 1);
  Block edges(site.patch.window, 1);
  edges.valid = site.patch.valid;
  std::transform(across.begin(), across.end(), down.begin(), edges.values.begin(),
                 [](float x, float y) { return std::sqrt(std::hypot(x, y)); });
  SourceInfo info;
  info.grid = {site.patch.window.right(), site.patch.window.bottom(), {}, {}, {}};
  return held(info, edges);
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

Point shift_from_the_rest(const std::vector<Site>& sites, int band) {
  std::optional<Point> least;
  for (int other = std::max(0, band - 3); other < std::min(sites.front().patch.bands, band + 4); ++other) {
    if (other == band) continue;
    const std::optional<Point> shift = agreed(sites, [&](const Site& site) {
      return match({edges_of(site, band)->read(site.patch.window.grown(-kRadius)), {}}, edges_of(site, other), kRadius);
    });
    // A band that lies with any other is in place.
    if (shift && length(*shift) < kLeastShift) return {};
    if (shift && (!least || length(*shift) < length(*least))) least = shift;
  }
  return least.value_or(Point{});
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
  tbb::parallel_for(0, bands, [&](int band) { shifts[band] = shift_from_the_rest(whole, band); });
  // Two bands that each point to the other leave it open which is out of place.
  const auto moved = std::ranges::count_if(shifts, [](Point shift) { return length(shift) > 0; });
  return 2 * moved < bands ? shifts : std::vector<Point>(bands);
}

}  // namespace cropmap::preprocess
