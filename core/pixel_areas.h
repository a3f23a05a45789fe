#pragma once

#include <vector>

namespace cropmap {

constexpr double kSquareMetresPerHectare = 1e4;

/// The true ground area of a grid's pixels, which varies slowly across it, interpolated from a lattice.
class PixelAreas {
 public:
  /// The lattice has this many nodes along each side, from edge to edge of the grid.
  static constexpr int kNodes = 65;

  /// For a grid without a CRS: areas are counted in pixels.
  PixelAreas() = default;
  PixelAreas(int width, int height, std::vector<double> square_metres_at_nodes);

  bool known() const { return known_; }
  /// Hectares, or pixels again.
  double for_people(double area) const { return known_ ? area / kSquareMetresPerHectare : area; }
  /// The square metres that the pixels from column `begin` up to column `end` cover in `row`.
  double of_run(int row, int begin, int end) const;

 private:
  bool known_ = false;
  double nodes_per_column_ = 0;
  double nodes_per_row_ = 0;
  std::vector<double> nodes_;
  /// The integral of each row of nodes from its left edge, in node spacings.
  std::vector<double> integrals_;
};

}  // namespace cropmap
