#include "training/point_labels.h"

#include <algorithm>
#include <bitset>

#include "postprocess/objects/segmentation.h"
#include "tiling/stream.h"

namespace cropmap::training {
namespace {

constexpr int kSide = 48;

struct Spot {
  Window window;
  int code = 0;
  std::bitset<std::size_t{kSide} * kSide> inside{};
};

Spot grown(Spot spot, const Source& image) {
  constexpr double kObjectPixels = 32;
  const Block around = image.read(spot.window);
  const Window centre = centre_pixel(spot.window);
  const std::size_t own = spot.window.offset(centre.x, centre.y);
  if (around.valid[own] == 0) return spot;
  const std::vector<double> scales = postprocess::scales_for({&around, 1}, kObjectPixels);
  const std::vector<int> objects = postprocess::segment(around, {scales.data(), 1}).of_pixel;
  for (std::size_t pixel = 0; pixel < objects.size(); ++pixel) spot.inside[pixel] = objects[pixel] == objects[own];
  return spot;
}

/// `spots` are sorted from the top down. Ground that two labels claim gets neither, except at the points themselves.
Block paint(const std::vector<Spot>& spots, const Window& window) {
  constexpr float kDisputed = -1;
  Block block(window, 1);
  const auto top = [](const Spot& spot) { return spot.window.y; };
  const std::span near(std::ranges::lower_bound(spots, window.y - kSide, {}, top),
                       std::ranges::lower_bound(spots, window.bottom(), {}, top));
  for (const Spot& spot : near) {
    const Window shared = spot.window.intersection(window);
    const auto code = static_cast<float>(spot.code);
    for (int y = shared.y; y < shared.bottom(); ++y) {
      for (int x = shared.x; x < shared.right(); ++x) {
        float& value = block.values[window.offset(x, y)];
        if (spot.inside[spot.window.offset(x, y)]) value = value == 0 || value == code ? code : kDisputed;
      }
    }
  }
  for (const Spot& spot : near) {
    const Window centre = centre_pixel(spot.window).intersection(window);
    if (!centre.empty()) block.values[window.offset(centre.x, centre.y)] = static_cast<float>(spot.code);
  }
  std::ranges::transform(block.values, block.valid.begin(), [](float code) { return code > 0; });
  block.clear_invalid();
  return block;
}

}  // namespace

io::Labels grow_points(const io::Points& points, const std::string& path, const Source& image, Progress& progress) {
  const Grid& grid = image.grid();
  io::Labels labels;
  std::map<std::string, int> codes;
  std::vector<Spot> spots;
  int unusable = 0;
  Box bounds;
  for (const io::LabelledPoint& point : points.list) {
    const auto [x, y] = point.pixel;
    unusable += point.label.empty() || !point.pixel.finite() ? 1 : 0;
    const bool on_scene = x >= 0 && y >= 0 && x < grid.width && y < grid.height;
    if (point.label.empty() || !on_scene) continue;
    const int code = codes.emplace(point.label, static_cast<int>(codes.size()) + 1).first->second;
    labels.meanings[code] = {point.label, ""};
    spots.push_back({square_around(static_cast<int>(x), static_cast<int>(y), kSide), code});
    bounds.add(spots.back().window.intersection(grid.window()));
  }
  if (unusable == std::ssize(points.list))
    throw InputError("{} has no point with a label and a place on {}.", path, image.info().name);
  if (spots.empty()) io::refuse_as_elsewhere("points", path, image.info());
  if (unusable > 0)
    progress.warn(std::format("Points of {} without a place or a label are left out: {}.", path, unusable));

  std::ranges::stable_sort(spots, {}, [](const Spot& spot) { return spot.window.y; });
  std::size_t done = 0;
  tiling::stream(
      spots.size(), [&](std::size_t index) { return grown(spots[index], image); },
      [&](const Spot& spot) {
        spots[done++] = spot;
        progress.advance("Growing points", static_cast<double>(done) / static_cast<double>(spots.size()));
      });
  labels.bounds = bounds.window();
  labels.codes = make_source(io::label_source_info(path, points.files, image.info()),
                             [spots = std::move(spots)](const Window& window) { return paint(spots, window); });
  return labels;
}

}  // namespace cropmap::training
