#include "postprocess/mosaic/offsets.h"

#include <map>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "core/legend.h"
#include "postprocess/disjoint_sets.h"
#include "postprocess/mosaic/outline.h"
#include "preprocess/matching.h"

namespace cropmap::postprocess {
namespace {

/// From 0 to 1, with any few neighbouring numbers far apart.
double scattered(int number) { return std::fmod(number * std::numbers::phi, 1); }

/// The classes as shades of grey, averaged over squares of `step` pixels.
Block as_image(const PlacedMap& map, const Window& window, int step) {
  static const cv::Mat1f shades = [] {
    cv::Mat1f table(1, kNoClass + 1, NAN);
    for (int value = 0; value < int{kNoClass}; ++value) table(value) = static_cast<float>(scattered(value));
    return table;
  }();
  ClassBlock classes = map.read(window);
  cv::Mat1f fine;
  cv::LUT(cv::Mat1b(window.height, window.width, classes.classes.data()), shades, fine);
  Block block({0, 0, window.width / step, window.height / step}, 1);
  cv::Mat1f coarse(block.window.height, block.window.width, block.values.data());
  cv::resize(fine, coarse, coarse.size(), 0, 0, cv::INTER_AREA);
  std::ranges::transform(block.values, block.valid.begin(), [](float value) { return !std::isnan(value); });
  cv::patchNaNs(coarse);
  return block;
}

/// Windows of up to `size` that cover the overlap, with sides that are multiples of `step`.
std::vector<Window> sites_in(const OutlinedMap& first, const OutlinedMap& second, int size, int step) {
  constexpr int kNarrowest = 12;
  Box box;
  for (const Point corner : first.outline) box.add(corner);
  const Window both = part_reached(first.outline, part_reached(second.outline, box.window()));
  std::vector<Window> sites;
  for (int y = both.y; y < both.bottom(); y += size) {
    const Window band =
        part_reached(first.outline, part_reached(second.outline, both.intersection({both.x, y, both.width, size})));
    for (int x = band.x; x < band.right(); x += size) {
      const Window site = band.intersection({x, y, size, size});
      if (std::min(site.width, site.height) >= kNarrowest * step)
        sites.push_back({site.x, site.y, site.width / step * step, site.height / step * step});
    }
  }
  return sites;
}

using Anchors = std::vector<std::optional<Point>>;

double dot(const std::vector<Point>& first, const std::vector<Point>& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0, std::plus{},
                            [](Point a, Point b) { return (a.x * b.x) + (a.y * b.y); });
}

/// Weighted least squares, by conjugate gradients, since a scene has only a few neighbours.
void relax(std::vector<Point>& shifts, const Anchors& anchors, const std::vector<Tie>& ties,
           const std::vector<double>& weights) {
  const auto pulls = [&](const std::vector<Point>& at, double share_of_offset) {
    std::vector<Point> pull(at.size());
    for (auto weight = weights.begin(); const auto& [first, second, offset] : ties) {
      const Point misfit = (at[second] + (offset * share_of_offset) - at[first]) * *weight++;
      if (!anchors[first]) pull[first] = pull[first] + misfit;
      if (!anchors[second]) pull[second] = pull[second] - misfit;
    }
    return pull;
  };
  std::vector<Point> residual = pulls(shifts, 1);
  std::vector<Point> direction = residual;
  double size = dot(residual, residual);
  for (std::size_t round = 0; size > 1e-12 && round < 100 + (10 * shifts.size()); ++round) {
    const std::vector<Point> change = pulls(direction, 0);
    const double step = -size / dot(direction, change);
    for (std::size_t scene = 0; scene < shifts.size(); ++scene) {
      shifts[scene] = shifts[scene] + (direction[scene] * step);
      residual[scene] = residual[scene] + (change[scene] * step);
    }
    const double before = std::exchange(size, dot(residual, residual));
    for (std::size_t scene = 0; scene < shifts.size(); ++scene)
      direction[scene] = residual[scene] + (direction[scene] * (size / before));
  }
}

/// Ties that disagree with the rest are weighted down. Each group of tied scenes has an anchor.
std::vector<Point> solve(const Anchors& anchors, const std::vector<Tie>& ties, double tolerance) {
  constexpr int kRounds = 12;
  std::vector<Point> shifts(anchors.size());
  std::ranges::transform(anchors, shifts.begin(), [](const auto& anchor) { return anchor.value_or(Point{}); });
  std::vector<double> weights(ties.size(), 1);
  for (int round = 0; round < kRounds; ++round) {
    relax(shifts, anchors, ties, weights);
    std::ranges::transform(ties, weights.begin(), [&](const Tie& tie) {
      return 1 / (1 + std::pow(length(shifts[tie.second] + tie.offset - shifts[tie.first]) / tolerance, 2));
    });
  }
  return shifts;
}

/// The one that lies nearest to all the others, and the first of equals.
Point medoid_of(const std::vector<Point>& points) {
  return std::ranges::min(points, {}, [&](Point point) {
    double distances = 0;
    for (const Point other : points) distances += length(other - point);
    return static_cast<float>(distances);
  });
}

}  // namespace

std::optional<Point> measure_offset(const OutlinedMap& first, const OutlinedMap& second, int reach) {
  constexpr int kLargestRadius = 48;
  constexpr std::size_t kEnoughSites = 8;
  constexpr std::size_t kMostTries = 64;
  const int step = divide_up(reach, kLargestRadius);
  const int radius = divide_up(reach, step) + 1;
  std::vector<Window> sites;
  for (int size = 128; size >= 32 && sites.size() < 2; size /= 2) sites = sites_in(first, second, size * step, step);
  std::map<double, Window> order;
  for (int index = 0; const Window& site : sites) order[scattered(index++)] = site;

  std::vector<preprocess::PatchPair> pairs;
  for (std::size_t tries = 0; const auto& [rank, site] : order) {
    if (pairs.size() == kEnoughSites || tries++ == kMostTries) break;
    Block patch = as_image(first.map, site, step);
    const auto shade = std::ranges::max(patch.values);
    if (std::ranges::count(patch.values, shade) >= static_cast<std::ptrdiff_t>(patch.valid_count())) continue;
    Block surroundings = as_image(second.map, site.grown(radius * step), step);
    surroundings.window = patch.window.grown(radius);
    Block same_ground(patch.window, 1);
    same_ground.paste(surroundings);
    patch.restrict_to(same_ground);
    if (4 * patch.valid_count() > patch.valid.size()) pairs.push_back({std::move(patch), std::move(surroundings)});
  }
  const std::optional<Point> offset = preprocess::common_shift(pairs, radius);
  return offset ? std::optional(*offset * step) : std::nullopt;
}

std::vector<Point> adjust_shifts(const std::vector<Standing>& scenes, const std::vector<Tie>& ties, double tolerance) {
  DisjointSets sets(scenes.size());
  for (const Tie& tie : ties) sets.join(tie.first, tie.second);
  std::map<int, std::vector<int>> groups;
  Anchors anchors(scenes.size());
  for (int scene = 0; scene < std::ssize(scenes); ++scene) {
    groups[sets.root(scene)].push_back(scene);
    if (scenes[scene].controlled) anchors[scene] = Point{};
  }
  std::erase_if(groups, [&](const auto& group) {
    return std::ranges::any_of(group.second, [&](int scene) { return scenes[scene].controlled; });
  });
  Anchors provisional = anchors;
  for (const auto& [first, members] : groups) provisional[first] = Point{};
  std::vector<Point> shifts = solve(provisional, ties, tolerance);

  // Ties say nothing of where a group lies as a whole.
  for (const auto& [first, members] : groups) {
    const bool placed_before =
        std::ranges::any_of(members, [&](int scene) { return scenes[scene].earlier.has_value(); });
    std::vector<Point> moves;
    for (const int scene : members) {
      if (scenes[scene].earlier || !placed_before)
        moves.push_back(scenes[scene].earlier.value_or(Point{}) - shifts[scene]);
    }
    const Point move = medoid_of(moves);
    for (const int scene : members) shifts[scene] = shifts[scene] + move;
    if (!placed_before) anchors[first] = shifts[first];
  }
  for (std::size_t scene = 0; scene < scenes.size(); ++scene) {
    const std::optional<Point>& earlier = scenes[scene].earlier;
    if (earlier && !anchors[scene] && length(*earlier - shifts[scene]) <= tolerance) anchors[scene] = earlier;
  }
  return solve(anchors, ties, tolerance);
}

}  // namespace cropmap::postprocess
