#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/field.h"

namespace cropmap::postprocess {

/// Along the sides of pixels, as the raster is displayed.
enum class Heading : std::uint8_t { right, down, left, up };

constexpr Heading opposite(Heading heading) { return static_cast<Heading>((static_cast<unsigned>(heading) + 2) % 4); }

/// Connected pixels of one class, and the pieces of their boundary in any order.
class Patch {
 public:
  int value = 0;
  std::int64_t pixels = 0;
  std::int64_t confidence_sum = 0;
  double area = 0;

  /// The patch lies on the right of `corners`. The headings are those of the pixel sides that the piece starts and
  /// ends with, whatever it has been simplified to.
  template <typename Corners>
  void add_piece(const Corners& corners, Heading first, Heading last) {
    pieces_.push_back({static_cast<int>(corners_.size()), static_cast<int>(corners.size()), first, last});
    corners_.insert(corners_.end(), corners.begin(), corners.end());
  }

  /// Two pieces meet at `corner` only because a strip ends there. It is left out if they are in line.
  void add_seam_crossing(Corner corner) { crossings_.push_back(corner); }

  void absorb(Patch other);
  /// No fewer than the field will have.
  std::size_t vertex_count() const { return corners_.size(); }
  /// Once the boundary is whole. It leaves the patch without one.
  Field close();

 private:
  struct Piece {
    int begin;
    int count;
    Heading first;
    Heading last;
  };

  std::vector<int> successors() const;
  void drop_straight_crossings(Ring& ring) const;

  std::vector<Corner> corners_;
  std::vector<Piece> pieces_;
  std::vector<Corner> crossings_;
};

}  // namespace cropmap::postprocess
