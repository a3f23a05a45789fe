#include "core/pixel_areas.h"

#include <algorithm>
#include <cmath>

namespace cropmap {

PixelAreas::PixelAreas(int width, int height, std::vector<double> square_metres_at_nodes)
    : known_(true),
      nodes_per_column_((kNodes - 1.0) / width),
      nodes_per_row_((kNodes - 1.0) / height),
      nodes_(std::move(square_metres_at_nodes)),
      integrals_(nodes_.size()) {
  for (std::size_t i = 1; i < nodes_.size(); ++i) {
    if (i % kNodes != 0) integrals_[i] = integrals_[i - 1] + ((nodes_[i - 1] + nodes_[i]) / 2);
  }
}

double PixelAreas::of_run(int row, int begin, int end) const {
  if (!known_) return end - begin;
  const auto integral_to = [&](int node_row, int column) {
    const double position = column * nodes_per_column_;
    const int left = std::min(static_cast<int>(position), kNodes - 2);
    const double rest = position - left;
    const int node = (node_row * kNodes) + left;
    return integrals_[node] + (rest * (nodes_[node] + (rest * (nodes_[node + 1] - nodes_[node]) / 2)));
  };
  const double position = (row + 0.5) * nodes_per_row_;
  const int above = std::min(static_cast<int>(position), kNodes - 2);
  return std::lerp(integral_to(above, end) - integral_to(above, begin),
                   integral_to(above + 1, end) - integral_to(above + 1, begin), position - above) /
         nodes_per_column_;
}

}  // namespace cropmap
