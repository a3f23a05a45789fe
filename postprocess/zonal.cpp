#include "postprocess/zonal.h"

#include <algorithm>

#include "tiling/stream.h"

namespace cropmap::postprocess {
namespace {

/// Less than this of a pixel is rounding error.
constexpr double kLeastCover = 1e-9;

/// The share of each pixel of a window that a polygon covers, as steps from the pixel on its left.
class Coverage {
 public:
  void draw(const io::ZonePart& part, const Window& window) {
    window_ = window;
    steps_.assign(static_cast<std::size_t>(window.width + 2) * window.height, 0);
    const Point origin{1.0 * window.x, 1.0 * window.y};
    for (const std::vector<Point>& ring : part.rings) {
      for (std::size_t i = 1; i < ring.size(); ++i) add_side(ring[i - 1] - origin, ring[i] - origin);
    }
  }

  void tally(const io::ClassRows& strip, const PixelAreas& areas, ZoneCovers& covers) const {
    // Within so few pixels, all have the same area.
    constexpr int kLongestPiece = 32;
    for (int row = window_.y; row < window_.bottom(); ++row) {
      const double* steps = &steps_[static_cast<std::size_t>(row - window_.y) * (window_.width + 2)];
      const std::uint8_t* confidence =
          strip.confidence.empty() ? nullptr : &strip.confidence[strip.window.offset(window_.x, row)];
      auto run = std::ranges::upper_bound(strip.rows[row - strip.window.y], window_.x, {}, &Run::end);
      double share = 0;
      for (int i = 0; i < window_.width; run += static_cast<int>(window_.x + i == run->end)) {
        const int begin = i;
        Cover cover;
        for (const int end = std::min({window_.width, run->end - window_.x, i + kLongestPiece}); i < end; ++i) {
          share += steps[i];
          cover.pixels += share;
          if (confidence != nullptr) cover.confidence_sum += share * confidence[i];
        }
        if (cover.pixels < kLeastCover) continue;
        cover.area = cover.pixels * areas.of_run(row, window_.x + begin, window_.x + i) / (i - begin);
        add_to(covers, run->value, cover);
      }
    }
  }

 private:
  void add_side(Point from, Point to) {
    // Inside lies to the right of a side that runs up.
    const double sign = from.y > to.y ? 1 : -1;
    if (from.y > to.y) std::swap(from, to);
    const double top = std::max(from.y, 0.0);
    const double bottom = std::min<double>(to.y, window_.height);
    if (top >= bottom) return;
    const double slope = (to.x - from.x) / (to.y - from.y);
    for (auto row = static_cast<int>(top); row < bottom; ++row) {
      const double upper = std::max<double>(top, row);
      const double lower = std::min<double>(bottom, row + 1);
      const double first = from.x + ((upper - from.y) * slope);
      const double second = from.x + ((lower - from.y) * slope);
      add_within_row(&steps_[static_cast<std::size_t>(row) * (window_.width + 2)], std::min(first, second),
                     std::max(first, second), sign * (lower - upper));
    }
  }

  void add_within_row(double* steps, double left, double right, double height) const {
    const auto add = [&](double middle, double part) {
      middle = std::clamp<double>(middle, 0, window_.width);
      const auto column = static_cast<int>(middle);
      steps[column] += part * (1 - (middle - column));
      steps[column + 1] += part * (middle - column);
    };
    if (right <= 0 || left >= window_.width || right <= std::floor(left) + 1) {
      add((left + right) / 2, height);
      return;
    }
    const double per_column = height / (right - left);
    if (left < 0) add(0, -left * per_column);
    for (left = std::max(left, 0.0); left < std::min<double>(right, window_.width);) {
      const double next = std::min(right, std::floor(left) + 1);
      add((left + next) / 2, (next - left) * per_column);
      left = next;
    }
  }

  Window window_;
  std::vector<double> steps_;
};

struct PartOfZone {
  std::size_t zone;
  const io::ZonePart* part;
};

}  // namespace

void add_to(ZoneCovers& covers, int value, const Cover& more) {
  const auto found = std::ranges::find(covers, value, &ZoneCovers::value_type::first);
  (found == covers.end() ? covers.emplace_back(value, Cover{}) : *found).second += more;
}

std::vector<ZoneCovers> measure_zones(const io::ClassRaster& map, std::span<const io::Zone> zones,
                                      const PixelAreas& areas, Progress& progress) {
  const std::vector<Window> strips = map.strips();
  std::vector<std::vector<PartOfZone>> parts(strips.size());
  for (std::size_t zone = 0; zone < zones.size(); ++zone) {
    for (const io::ZonePart& part : zones[zone].parts) {
      const int height = strips.front().height;
      for (int strip = part.touched.y / height; strip * height < part.touched.bottom(); ++strip)
        parts[strip].push_back({zone, &part});
    }
  }

  const auto measure_strip = [&](std::size_t index) {
    std::vector<ZoneCovers> found(parts[index].size());
    if (found.empty()) return found;
    Box needed;
    for (const auto& [zone, part] : parts[index]) needed.add(part->touched);
    const io::ClassRows strip = map.read(strips[index].intersection(needed.window()));
    Coverage coverage;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const io::ZonePart& part = *parts[index][i].part;
      coverage.draw(part, part.touched.intersection(strip.window));
      coverage.tally(strip, areas, found[i]);
    }
    return found;
  };
  std::vector<ZoneCovers> covers(zones.size());
  std::size_t done = 0;
  tiling::stream(strips.size(), measure_strip, [&](std::vector<ZoneCovers> found) {
    for (std::size_t i = 0; i < found.size(); ++i) {
      ZoneCovers& own = covers[parts[done][i].zone];
      if (own.empty()) own.swap(found[i]);
      for (const auto& [value, cover] : found[i]) add_to(own, value, cover);
    }
    progress.advance("Measuring zones", static_cast<double>(++done) / static_cast<double>(strips.size()));
  });
  return covers;
}

bool contains(const io::Zone& zone, Point point) {
  bool inside = false;
  for (const auto& [touched, rings] : zone.parts) {
    if (point.x < touched.x || point.y < touched.y || point.x > touched.right() || point.y > touched.bottom()) continue;
    for (const std::vector<Point>& ring : rings) {
      for (std::size_t i = 1; i < ring.size(); ++i) {
        const Point from = ring[i - 1];
        const Point to = ring[i];
        if ((from.y > point.y) == (to.y > point.y)) continue;
        if (point.x < from.x + ((point.y - from.y) * (to.x - from.x) / (to.y - from.y))) inside = !inside;
      }
    }
  }
  return inside;
}

}  // namespace cropmap::postprocess
