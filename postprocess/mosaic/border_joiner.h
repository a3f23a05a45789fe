#pragma once

#include <compare>

#include "postprocess/mosaic/cell_tracer.h"

namespace cropmap::postprocess {

struct CellIndex {
  int row = 0;
  int column = 0;

  auto operator<=>(const CellIndex&) const = default;
};

/// Joins the pieces along the borders of cells into whole fields. Each field belongs to the cell of its first piece.
/// A patch that would pass the vertex limit stays in its pieces.
class BorderJoiner {
 public:
  struct Cell {
    /// Differs whenever its pieces do.
    std::string key;
    CellBorder border;
  };

  BorderJoiner(std::map<CellIndex, Cell> cells, int cell_size, std::size_t vertex_limit);

  /// Differs whenever the fields that belong to `cell` do.
  std::string description_of(CellIndex cell) const;

  /// Hands on those fields, in the cell's pixels. `pieces_of` gives any cell's pieces, and is asked once for each.
  void join(CellIndex cell, const std::function<std::vector<Field>(CellIndex)>& pieces_of,
            const std::function<void(const Field&)>& consume) const;

 private:
  struct Member {
    CellIndex cell;
    int piece = 0;
  };

  using Edges = std::vector<std::pair<Corner, Corner>>;

  int number_of(const Member& member) const { return first_number_.at(member.cell) + member.piece; }
  std::span<const CellBorder::Stretch> facing(CellIndex cell, CellBorder::Side side) const;
  /// Adds the sides of a piece's outline that its field keeps, split wherever the neighbouring cell has a vertex.
  void add_edges(const Member& member, const Ring& outline, Edges& edges) const;

  std::map<CellIndex, Cell> cells_;
  int cell_size_;
  std::map<CellIndex, int> first_number_;
  /// For each piece, the number of its field's first.
  std::vector<int> leaders_;
  /// For each first piece, all those of its field.
  std::vector<std::vector<Member>> members_;
};

}  // namespace cropmap::postprocess
