#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/runs.h"
#include "postprocess/patch.h"

namespace cropmap::postprocess {

/// The boundaries between classes within a strip of rows, without the sides along its top and bottom lines, the seams.
/// Its vertices are where they turn, meet or reach a seam. Runs are numbered through the strip from 0.
class BoundaryGraph {
 public:
  /// In place of a run, beyond the map's left and right edges.
  static constexpr int kOutside = -1;

  /// A boundary from one junction or seam to the next, or a whole ring that meets no other.
  struct Arc {
    std::vector<int> vertices;
    Heading first = Heading::right;
    Heading last = Heading::right;
    int left_run = kOutside;
    int right_run = kOutside;
  };

  BoundaryGraph(int top, std::span<const RunRow> rows);

  std::size_t size() const { return corners_.size(); }
  Corner corner(int vertex) const { return corners_[vertex]; }
  bool on_seam(int vertex) const { return corners_[vertex].y == top_ || corners_[vertex].y == bottom_; }
  /// Whether one straight side joins the two.
  bool adjacent(int first, int second) const;
  /// The first vertex on the line `y` at or after `x`, or else the first of the next line.
  int first_from(int y, double x) const;

  /// Gives each arc once, in `arc`, until it returns false.
  bool next_arc(Arc& arc);

 private:
  struct Links {
    int up = -1;
    int down = -1;
    /// The runs to the north-west, north-east, south-east and south-west.
    std::array<int, 4> around{};
    /// A bit for each heading in which a side leaves, and the same for those that no arc has taken yet.
    std::uint8_t sides = 0;
    std::uint8_t untaken = 0;
  };
  struct NumberedRow {
    std::span<const Run> runs;
    int first;
  };

  void add_line(int y, NumberedRow above, NumberedRow below, std::vector<int>& hanging);
  bool ends_arcs(int vertex) const;
  int neighbour(int vertex, Heading heading) const;
  void follow(int vertex, Arc& arc);

  int top_;
  int bottom_;
  std::vector<Corner> corners_;
  std::vector<Links> links_;
  std::vector<int> line_starts_;
  int searched_ = 0;
  bool only_rings_left_ = false;
};

}  // namespace cropmap::postprocess
