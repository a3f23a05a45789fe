#include "postprocess/mosaic/outline.h"

#include <opencv2/imgproc.hpp>

namespace cropmap::postprocess {

void ObservedOutline::add(int row, const RunRow& runs) {
  const int left = runs.front().value == kUnobserved ? runs.front().end : runs.front().begin;
  const int right = runs.back().value == kUnobserved ? runs.back().begin : runs.back().end;
  if (left >= right) return;
  for (const double y : {row + 0.0, row + 1.0}) row_ends_.insert(row_ends_.end(), {{1.0 * left, y}, {1.0 * right, y}});
}

std::vector<Point> ObservedOutline::corners() const {
  if (row_ends_.empty()) return {};
  std::vector<cv::Point> points;
  points.reserve(row_ends_.size());
  for (const auto [x, y] : row_ends_) points.emplace_back(static_cast<int>(x), static_cast<int>(y));
  std::vector<int> indices;
  cv::convexHull(points, indices);
  std::vector<Point> corners(indices.size());
  std::ranges::transform(indices, corners.begin(), [&](int index) { return row_ends_[index]; });
  return corners;
}

Window part_reached(std::span<const Point> outline, const Window& window) {
  // The sides of an outline from another CRS are not quite straight.
  constexpr int kSlack = 2;
  const Window wider = window.grown(kSlack);
  Box box;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    Point upper = outline[i];
    Point lower = outline[(i + 1) % outline.size()];
    if (upper.y > lower.y) std::swap(upper, lower);
    if (lower.y < wider.y || upper.y > wider.bottom()) continue;
    const auto at_row = [&](double y) { return upper + ((lower - upper) * ((y - upper.y) / (lower.y - upper.y))); };
    box.add(upper.y < wider.y ? at_row(wider.y) : upper);
    box.add(lower.y > wider.bottom() ? at_row(wider.bottom()) : lower);
  }
  return box.empty() ? Window{} : box.window().grown(kSlack).intersection(window);
}

}  // namespace cropmap::postprocess
