#pragma once

#include <array>
#include <map>

#include "core/grid.h"
#include "postprocess/field_tracer.h"

namespace cropmap::postprocess {

/// What one square cell of a region shows to its neighbours.
struct CellBorder {
  enum Side : std::uint8_t { kLeft, kTop, kRight, kBottom };

  /// A field that reaches the border, and may go on beyond it.
  struct Piece {
    int value = 0;
    std::size_t vertices = 0;
    /// One of several parts of a patch that was too large.
    bool is_part = false;
  };

  /// A side of a piece, along the border.
  struct Stretch {
    int begin = 0;
    int end = 0;
    int piece = 0;
  };

  /// The side of the border along which a ring runs between two of its corners, if it does.
  static std::optional<Side> side_between(Corner from, Corner to, int cell_size);
  static int position_on(Side side, Corner corner) { return side == kLeft || side == kRight ? corner.y : corner.x; }

  std::vector<Piece> pieces;
  /// In ascending order.
  std::array<std::vector<Stretch>, 4> sides;
};

/// Traces a window of a cell into fields in the cell's pixels, and leaves their sides along its border exact.
class CellTracer {
 public:
  /// `consume` is told whether a field is one of the border's pieces, which come in order.
  CellTracer(const Grid& cell, const Window& window, const FieldTracer::Options& options,
             std::function<void(const Field&, bool is_piece)> consume);

  /// Takes the next row, from the top down, with columns counted from the window's.
  void add_row(RunRow runs);
  CellBorder finish();

 private:
  void take(Field field);

  int cell_size_;
  Window window_;
  std::function<void(const Field&, bool)> consume_;
  CellBorder border_;
  std::map<std::int64_t, int> piece_with_id_;
  FieldTracer tracer_;
};

}  // namespace cropmap::postprocess
