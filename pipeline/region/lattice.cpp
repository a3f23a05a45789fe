#include "pipeline/region/lattice.h"

#include "core/error.h"
#include "io/ground.h"
#include "pipeline/map_files.h"

namespace cropmap::pipeline {
namespace {

int cell_along(double pixels) { return static_cast<int>(std::floor(pixels / kCellSize)); }

/// The first of those in the CRS that most have, or that is `wanted`.
const SceneRecord& typical_scene(const std::vector<const SceneRecord*>& scenes, const std::string& wanted) {
  std::map<std::string, std::size_t> votes;
  for (const SceneRecord* scene : scenes) ++votes[scene->grid.crs];
  for (auto& [crs, count] : votes) count += io::same_crs(crs, wanted) ? scenes.size() : 0;
  return *std::ranges::max(scenes, {}, [&](const SceneRecord* scene) { return votes[scene->grid.crs]; });
}

double area_within(const std::vector<Point>& outline) {
  double twice = 0;
  for (std::size_t i = 2; i < outline.size(); ++i) {
    const Point first = outline[i - 1] - outline[0];
    const Point second = outline[i] - outline[0];
    twice += (first.x * second.y) - (first.y * second.x);
  }
  return std::abs(twice) / 2;
}

}  // namespace

Window Lattice::window_of(CellIndex index) const {
  return {(index.column - home_index[1]) * kCellSize, (index.row - home_index[0]) * kCellSize, kCellSize, kCellSize};
}

Grid Lattice::cell(CellIndex index) const { return home.part(window_of(index)); }

std::vector<CellIndex> Lattice::cells_in(const Window& window) const {
  std::vector<CellIndex> cells;
  for (int row = cell_along(window.y); row <= cell_along(window.bottom() - 1); ++row) {
    for (int column = cell_along(window.x); column <= cell_along(window.right() - 1); ++column)
      cells.push_back({row + home_index[0], column + home_index[1]});
  }
  return cells;
}

Lattice lattice_for(const std::vector<const SceneRecord*>& scenes, std::string crs, std::optional<double> resolution) {
  const Grid& own = typical_scene(scenes, crs).grid;
  if (crs.empty()) crs = own.crs;
  const double own_metres = own.resolution().value_or(1);
  Grid grid = own;
  const auto& terms = grid.transform.terms;
  if (resolution || !io::same_crs(crs, own.crs) || terms[2] != 0 || terms[4] != 0 || terms[1] < 0 || terms[5] > 0) {
    const io::Reprojection to_region(own.crs, crs);
    Box box;
    for (const Point pixel : lattice_over(own.window(), 3)) box.add(to_region.forward(own.transform(pixel)));
    // A projection's slight scale error is no part of a scene's resolution.
    const double nominal = std::sqrt(std::abs(own.transform.determinant()));
    const double metres = resolution.value_or(std::abs((nominal / own_metres) - 1) < 0.005 ? nominal : own_metres);
    grid = io::grid_over(box, crs, {metres, metres});
  }
  const Point pixels{std::round(terms[0] / terms[1]), std::round(terms[3] / terms[5])};
  const std::array index{cell_along(pixels.y), cell_along(pixels.x)};
  const Window home{static_cast<int>((1.0 * index[1] * kCellSize) - pixels.x),
                    static_cast<int>((1.0 * index[0] * kCellSize) - pixels.y), kCellSize, kCellSize};
  return {grid.part(home), index,
          std::max(1, static_cast<int>(std::lround(grid.resolution().value_or(1) / own_metres)))};
}

PlacedScene::PlacedScene(std::string id, const SceneRecord& record, std::filesystem::path folder,
                         const Lattice& lattice, io::Reprojection to_own)
    : id(std::move(id)),
      record(&record),
      folder_(std::move(folder)),
      to_map_(lattice.home.transform),
      to_own_(std::move(to_own)) {
  constexpr double kLongestSide = 512;
  constexpr double kLargestDistortion = 8;
  const Affine to_pixels = to_map_.inverse();
  for (std::size_t i = 0; i < record.outline.size(); ++i) {
    const Point from = record.outline[i];
    const Point side = record.outline[(i + 1) % record.outline.size()] - from;
    const auto steps = static_cast<int>(std::ceil(length(side) / kLongestSide));
    for (int step = 0; step < steps; ++step)
      outline_.push_back(to_pixels(to_own_.backward(record.grid.transform(from + (side * (1.0 * step / steps))))));
  }
  const double distortion = area_within(outline_) / area_within(record.outline) *
                            std::pow(lattice.home.resolution().value_or(1) / record.grid.resolution().value_or(1), 2);
  fits = distortion < kLargestDistortion && distortion > 1 / kLargestDistortion &&
         std::ranges::all_of(outline_, [](Point corner) { return length(corner) < kFarthestCell * kCellSize; });
}

std::vector<Point> PlacedScene::outline_from(Point origin, int fineness) const {
  std::vector<Point> outline = outline_;
  for (Point& corner : outline) corner = (corner + shift - origin) * fineness;
  return outline;
}

postprocess::PlacedMap PlacedScene::open(Point origin, int fineness, bool with_confidence) const {
  return {folder_ / kUnsieved, with_confidence ? folder_ / kConfidence : "",
          [this, start = origin - shift, step = 1.0 / fineness, to_pixels = record->grid.transform.inverse()](
              Point pixel) { return to_pixels(to_own_.forward(to_map_(start + (pixel * step)))); }};
}

Window PlacedScene::bounds() const {
  Box box;
  for (const Point corner : outline_) box.add(corner + shift);
  return box.window();
}

}  // namespace cropmap::pipeline
