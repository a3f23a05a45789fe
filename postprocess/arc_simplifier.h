#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <vector>

#include "core/grid.h"
#include "postprocess/boundary_graph.h"

namespace cropmap::postprocess {

/// Douglas-Peucker on the arcs of one graph. A straight line replaces a stretch only if no other vertex of the graph
/// lies in that stretch's convex hull. Then no two arcs come to cross or touch, and no ring changes sides, whatever
/// becomes of the others.
class ArcSimplifier {
 public:
  /// `pixel_size` is in the unit of the tolerances.
  ArcSimplifier(const BoundaryGraph& graph, Point pixel_size)
      : graph_(graph), pixel_size_(pixel_size), positions_(graph.size(), -1) {}

  /// Appends the corners that stay, both ends included.
  void simplify(std::span<const int> arc, double tolerance, std::vector<Corner>& kept);

 private:
  struct Stretch {
    int first;
    int last;
  };

  /// The position of the vertex farthest from the line between the ends, and its squared distance.
  std::pair<int, double> farthest(Stretch stretch) const;
  bool hull_is_empty(Stretch stretch) const;
  bool may_straighten(Stretch stretch);

  const BoundaryGraph& graph_;
  Point pixel_size_;
  std::span<const int> arc_;
  std::vector<Corner> corners_;
  /// Each vertex's position in the last arc that had it.
  std::vector<int> positions_;
  std::vector<Stretch> pending_;
  /// The ends of whole arcs that became one line. A second arc between them must not.
  boost::unordered_flat_set<std::pair<int, int>> joined_;
};

}  // namespace cropmap::postprocess
