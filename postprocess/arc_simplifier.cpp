#include "postprocess/arc_simplifier.h"

#include <algorithm>

namespace cropmap::postprocess {
namespace {

/// On its edge counts as within. From a point outside, all corners lie in a wedge of under 180 degrees.
bool in_hull(Corner point, std::span<const Corner> corners) {
  Corner low = corners.front();
  Corner high = low;
  const auto behind = [&](Corner first, Corner second) {
    return (std::int64_t{first.x - point.x} * (second.x - point.x)) +
               (std::int64_t{first.y - point.y} * (second.y - point.y)) <
           0;
  };
  for (const Corner corner : corners) {
    const std::int64_t past_low = cross(point, low, corner);
    const std::int64_t before_high = cross(point, corner, high);
    if (past_low < 0 && before_high < 0) return true;
    if ((past_low == 0 && behind(low, corner)) || (before_high == 0 && behind(high, corner))) return true;
    if (past_low < 0) low = corner;
    if (before_high < 0) high = corner;
  }
  return false;
}

}  // namespace

std::pair<int, double> ArcSimplifier::farthest(Stretch stretch) const {
  const auto from_start = [&, start = corners_[stretch.first]](int position) {
    return Point{(corners_[position].x - start.x) * pixel_size_.x, (corners_[position].y - start.y) * pixel_size_.y};
  };
  const Point chord = from_start(stretch.last);
  const double per_square = 1 / std::max((chord.x * chord.x) + (chord.y * chord.y), 1e-300);
  const int middle = (stretch.first + stretch.last) / 2;
  std::pair<int, double> best{middle, 0};
  for (int position = stretch.first + 1; position < stretch.last; ++position) {
    const Point point = from_start(position);
    const double along = std::clamp(((point.x * chord.x) + (point.y * chord.y)) * per_square, 0.0, 1.0);
    const Point off = point - (chord * along);
    const double square = (off.x * off.x) + (off.y * off.y);
    // Equals give way until the middle, or a regular comb would take quadratic time.
    if (square > best.second * (position <= middle ? 1 - 1e-9 : 1 + 1e-9)) best = {position, square};
  }
  return best;
}

bool ArcSimplifier::hull_is_empty(Stretch stretch) const {
  const auto own = std::span(corners_).subspan(stretch.first, stretch.last - stretch.first + 1);
  const Corner start = own.front();
  const Corner end = own.back();
  // The hull lies within a box, and within a band along the chord.
  Corner low = start;
  Corner high = start;
  std::int64_t least = 0;
  std::int64_t most = 0;
  for (const Corner corner : own) {
    low = {std::min(low.x, corner.x), std::min(low.y, corner.y)};
    high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    least = std::min(least, cross(start, end, corner));
    most = std::max(most, cross(start, end, corner));
  }
  for (int y = low.y; y <= high.y; ++y) {
    double left = low.x;
    double right = high.x;
    if (const double fall = end.y - start.y; fall != 0) {
      const std::int64_t at_start = cross(start, end, {start.x, y});
      const double one = start.x + (static_cast<double>(at_start - least) / fall);
      const double other = start.x + (static_cast<double>(at_start - most) / fall);
      left = std::max(left, std::min(one, other) - 1e-6);
      right = std::min(right, std::max(one, other) + 1e-6);
    }
    for (int vertex = graph_.first_from(y, left); std::cmp_less(vertex, graph_.size()); ++vertex) {
      const Corner corner = graph_.corner(vertex);
      if (corner.y != y || corner.x > right) break;
      const int position = positions_[vertex];
      const bool is_own = corner == start || corner == end ||
                          (position > stretch.first && position < stretch.last && arc_[position] == vertex);
      if (!is_own && in_hull(corner, own)) return false;
    }
  }
  return true;
}

bool ArcSimplifier::may_straighten(Stretch stretch) {
  const int start = arc_[stretch.first];
  const int end = arc_[stretch.last];
  // The next strip may have a line there.
  const bool along_seam = graph_.on_seam(start) && corners_[stretch.first].y == corners_[stretch.last].y;
  if (start == end || along_seam || graph_.adjacent(start, end) || !hull_is_empty(stretch)) return false;
  const bool whole = stretch.first == 0 && stretch.last + 1 == std::ssize(arc_);
  if (!whole && arc_.front() != arc_.back()) return true;
  // Both halves of a ring have the same ends too.
  return joined_.emplace(std::min(start, end), std::max(start, end)).second;
}

void ArcSimplifier::simplify(std::span<const int> arc, double tolerance, std::vector<Corner>& kept) {
  if (tolerance <= 0 || arc.size() == 2) {
    for (const int vertex : arc) kept.push_back(graph_.corner(vertex));
    return;
  }
  arc_ = arc;
  corners_.clear();
  for (const int vertex : arc) {
    positions_[vertex] = static_cast<int>(corners_.size());
    corners_.push_back(graph_.corner(vertex));
  }
  kept.push_back(corners_.front());
  pending_.assign(1, {0, static_cast<int>(arc.size()) - 1});
  while (!pending_.empty()) {
    const Stretch stretch = pending_.back();
    pending_.pop_back();
    const auto [position, square] = farthest(stretch);
    if (stretch.last == stretch.first + 1 ||
        (square <= tolerance * tolerance * (1 + 1e-9) && may_straighten(stretch))) {
      kept.push_back(corners_[stretch.last]);
    } else {
      pending_.push_back({position, stretch.last});
      pending_.push_back({stretch.first, position});
    }
  }
}

}  // namespace cropmap::postprocess
