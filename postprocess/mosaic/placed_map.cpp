#include "postprocess/mosaic/placed_map.h"

#include "core/legend.h"

namespace cropmap::postprocess {
namespace {

/// Within so many of the map's pixels, a change of CRS is as good as bilinear.
constexpr int kLargestTile = 256;
/// Positions are in fixed point.
constexpr double kUnit = 1U << 16U;
/// Where two grids lie half a pixel apart, rounding errors would otherwise pick the side.
constexpr Point kNudge{1e-3, 1e-3};

int round_down(int value, int multiple) { return value - (((value % multiple) + multiple) % multiple); }

}  // namespace

PlacedMap::PlacedMap(const std::filesystem::path& classes, const std::filesystem::path& confidence,
                     std::function<Point(Point)> to_own)
    : classes_(classes), to_own_(std::move(to_own)) {
  if (!confidence.empty()) confidence_.emplace(confidence);
}

ClassBlock PlacedMap::read(const Window& window) const {
  ClassBlock block{window, std::vector(window.area(), kNoClass),
                   std::vector(confidence_ ? window.area() : 0, kNoClass)};
  const double coarseness = std::sqrt(std::abs(tangent_at(centre_of(window), 1, to_own_).determinant()));
  int size = kLargestTile;
  while (size > 1 && size * coarseness > 1.5 * kLargestTile) size /= 2;
  for (int y = round_down(window.y, size); y < window.bottom(); y += size) {
    for (int x = round_down(window.x, size); x < window.right(); x += size) read_tile({x, y, size, size}, block);
  }
  return block;
}

void PlacedMap::read_tile(const Window& tile, ClassBlock& block) const {
  std::vector<Point> corners = lattice_over(tile, 2);
  const Point moved = to_own_(corners[0]) + kNudge - corners[0];
  const Point whole{std::round(moved.x), std::round(moved.y)};
  bool only_moved = true;
  Box reach;
  for (Point& corner : corners) {
    const Point own = to_own_(corner) + kNudge;
    if (!own.finite()) return;
    only_moved = only_moved && length(own - corner - whole) < 0.49;
    reach.add(corner = own);
  }

  const Window part = tile.intersection(block.window);
  const Window needed =
      only_moved ? part.moved(static_cast<int>(whole.x), static_cast<int>(whole.y)) : reach.window().grown(1);
  const std::vector<std::uint8_t> classes = classes_.read(needed);
  const auto confidence = confidence_ ? confidence_->read(needed) : std::vector<std::uint8_t>();
  const auto fill = [&](const auto& copy) {
    copy(classes.data(), block.classes.data());
    if (confidence_) copy(confidence.data(), block.confidence.data());
  };
  if (only_moved) {
    fill([&](const std::uint8_t* from, std::uint8_t* to) { copy_overlap(from, part, to, block.window); });
    return;
  }
  std::vector<int> offsets(part.width);
  for (int row = part.y; row < part.bottom(); ++row) {
    const double down = (row + 0.5 - tile.y) / tile.height;
    const Point left = corners[0] + ((corners[2] - corners[0]) * down);
    const Point step = (corners[1] + ((corners[3] - corners[1]) * down) - left) * (kUnit / tile.width);
    const Point start = ((left - Point{1.0 * needed.x, 1.0 * needed.y}) * kUnit) + (step * 0.5);
    const auto x = static_cast<int>(start.x);
    const auto y = static_cast<int>(start.y);
    const auto across = static_cast<int>(std::lround(step.x));
    const auto along = static_cast<int>(std::lround(step.y));
    for (int i = 0, column = part.x - tile.x; i < std::ssize(offsets); ++i, ++column)
      offsets[i] = (((y + (column * along)) / static_cast<int>(kUnit)) * needed.width) +
                   ((x + (column * across)) / static_cast<int>(kUnit));
    fill([&](const std::uint8_t* from, std::uint8_t* to) {
      std::ranges::transform(offsets, to + block.window.offset(part.x, row),
                             [from](int offset) { return from[offset]; });
    });
  }
}

}  // namespace cropmap::postprocess
