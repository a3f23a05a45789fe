#include "pipeline/region/alignment.h"

#include "postprocess/mosaic/offsets.h"
#include "tiling/stream.h"

namespace cropmap::pipeline {

std::map<std::string, std::vector<Point>> align(std::vector<PlacedScene>& scenes, const Lattice& lattice,
                                                const Edition& earlier, bool keep_shifts, Progress& progress) {
  // Two scenes may each be 50 m off. In the fine pixels of a drone, the error is far less.
  constexpr double kFarthestMetres = 110;
  constexpr double kToleranceMetres = 4;
  const int fineness = lattice.fineness;
  const double metres = lattice.home.resolution().value_or(1) / fineness;
  const auto reach = static_cast<int>(std::clamp(kFarthestMetres / metres, 4.0, 512.0));

  std::vector<Window> bounds(scenes.size());
  std::ranges::transform(scenes, bounds.begin(), &PlacedScene::bounds);
  std::vector<postprocess::Tie> pairs;
  for (int second = 0; second < std::ssize(scenes); ++second) {
    for (int first = 0; first < second; ++first) {
      if (!bounds[first].intersection(bounds[second]).empty()) pairs.push_back({first, second, {}});
    }
  }
  const auto name_of = [&](const postprocess::Tie& pair) {
    return scenes[pair.first].record->stamp + scenes[pair.second].record->stamp;
  };
  const auto measure = [&](std::size_t index) -> std::vector<Point> {
    const postprocess::Tie& pair = pairs[index];
    if (const auto known = earlier.ties.find(name_of(pair)); known != earlier.ties.end()) return known->second;
    const Point origin{1.0 * bounds[pair.first].x, 1.0 * bounds[pair.first].y};
    const auto opened = [&](const PlacedScene& scene) {
      return postprocess::OutlinedMap{scene.open(origin, fineness, false), scene.outline_from(origin, fineness)};
    };
    const std::optional<Point> offset = measure_offset(opened(scenes[pair.first]), opened(scenes[pair.second]), reach);
    return offset ? std::vector{*offset} : std::vector<Point>();
  };
  std::map<std::string, std::vector<Point>> measured;
  std::vector<postprocess::Tie> ties;
  std::size_t done = 0;
  tiling::stream(pairs.size(), measure, [&](const std::vector<Point>& offsets) {
    const postprocess::Tie& pair = pairs[done++];
    measured[name_of(pair)] = offsets;
    for (const Point offset : offsets) {
      ties.push_back({pair.first, pair.second, offset});
      ++scenes[pair.first].ties;
      ++scenes[pair.second].ties;
    }
    progress.advance("Matching scenes", static_cast<double>(done) / static_cast<double>(pairs.size()));
  });

  std::vector<postprocess::Standing> standings;
  for (const PlacedScene& scene : scenes) {
    const auto before = earlier.scenes.find(scene.id);
    const bool same = keep_shifts && before != earlier.scenes.end() && before->second.stamp == scene.record->stamp;
    standings.push_back(
        {same ? std::optional(before->second.shift * fineness) : std::nullopt, scene.record->controlled});
  }
  // Whole pixels, so that a scene that shares the lattice is copied as it is. Adding zero turns -0 into 0.
  for (auto scene = scenes.begin();
       const Point shift : adjust_shifts(standings, ties, std::clamp(kToleranceMetres / metres, 1.0, 5.0)))
    scene++->shift = Point{std::round(shift.x) + 0.0, std::round(shift.y) + 0.0} * (1.0 / fineness);
  return measured;
}

}  // namespace cropmap::pipeline
