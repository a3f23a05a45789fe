#include "postprocess/mosaic/border_joiner.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <format>
#include <set>
#include <unordered_map>

#include "postprocess/disjoint_sets.h"

namespace cropmap::postprocess {
namespace {

using Side = CellBorder::Side;
using Stretch = CellBorder::Stretch;

constexpr std::array kSides{Side::kLeft, Side::kTop, Side::kRight, Side::kBottom};

CellIndex beside(CellIndex cell, Side side) {
  return {cell.row + std::array{0, -1, 0, 1}.at(side), cell.column + std::array{-1, 0, 1, 0}.at(side)};
}

std::span<const Stretch> touching(std::span<const Stretch> stretches, int begin, int end) {
  return {std::ranges::upper_bound(stretches, begin, {}, &Stretch::end),
          std::ranges::lower_bound(stretches, end, {}, &Stretch::begin)};
}

std::int64_t key_of(Corner corner) { return (std::int64_t{corner.x} * (std::int64_t{1} << 32U)) + corner.y; }

/// Rings that pass no corner twice. Where a field touches itself, that makes a hole that touches the outline.
std::vector<Ring> simple_rings(const std::vector<std::pair<Corner, Corner>>& edges) {
  std::unordered_multimap<std::int64_t, Corner> unused(edges.size());
  for (const auto& [from, to] : edges) unused.emplace(key_of(from), to);
  std::vector<Ring> rings;
  Ring path;
  boost::unordered_flat_map<std::int64_t, std::size_t> on_path;
  for (const auto& edge : edges) {
    Corner corner = edge.first;
    for (auto next = unused.find(key_of(corner)); next != unused.end(); next = unused.find(key_of(corner))) {
      on_path[key_of(corner)] = path.size();
      path.push_back(corner);
      corner = next->second;
      unused.erase(next);
      const auto visited = on_path.find(key_of(corner));
      if (visited == on_path.end()) continue;
      const Ring& ring = rings.emplace_back(path.begin() + static_cast<std::ptrdiff_t>(visited->second), path.end());
      path.resize(path.size() - ring.size());
      for (const Corner closed : ring) on_path.erase(key_of(closed));
    }
  }
  return rings;
}

bool is_outline(const Ring& ring) {
  std::int64_t area = 0;
  for (std::size_t i = 2; i < ring.size(); ++i) area += cross(ring[0], ring[i - 1], ring[i]);
  return area > 0;
}

}  // namespace

BorderJoiner::BorderJoiner(std::map<CellIndex, Cell> cells, int cell_size, std::size_t vertex_limit)
    : cells_(std::move(cells)), cell_size_(cell_size) {
  std::vector<Member> all;
  for (const auto& [index, cell] : cells_) {
    first_number_[index] = static_cast<int>(all.size());
    for (int piece = 0; piece < std::ssize(cell.border.pieces); ++piece) all.push_back({index, piece});
  }
  const auto piece_of = [&](const Member& member) { return cells_.at(member.cell).border.pieces[member.piece]; };
  DisjointSets patches(all.size());
  for (const auto& [index, cell] : cells_) {
    for (const Side side : {Side::kRight, Side::kBottom}) {
      for (const Stretch& own : cell.border.sides.at(side)) {
        for (const Stretch& other : touching(facing(index, side), own.begin, own.end)) {
          const Member first{index, own.piece};
          const Member second{beside(index, side), other.piece};
          if (piece_of(first).value == piece_of(second).value) patches.join(number_of(first), number_of(second));
        }
      }
    }
  }
  std::vector<std::size_t> sizes(all.size());
  for (const Member& member : all)
    sizes[patches.root(number_of(member))] += piece_of(member).is_part ? vertex_limit + 1 : piece_of(member).vertices;
  members_.resize(all.size());
  for (const Member& member : all) {
    const int root = patches.root(number_of(member));
    members_[leaders_.emplace_back(sizes[root] <= vertex_limit ? root : number_of(member))].push_back(member);
  }
}

std::span<const Stretch> BorderJoiner::facing(CellIndex cell, Side side) const {
  const auto other = cells_.find(beside(cell, side));
  return other == cells_.end() ? std::span<const Stretch>() : other->second.border.sides.at((side + 2) % 4);
}

std::string BorderJoiner::description_of(CellIndex cell) const {
  std::string text;
  std::set<CellIndex> involved;
  for (int piece = 0; piece < std::ssize(cells_.at(cell).border.pieces); ++piece) {
    for (const Member& member : members_[number_of({cell, piece})]) {
      text += std::format("{} {} {},", member.cell.row, member.cell.column, member.piece);
      involved.insert(member.cell);
    }
    text += ';';
  }
  for (const CellIndex other : involved) {
    text += cells_.at(other).key;
    for (const Side side : kSides) {
      for (const Stretch& stretch : facing(other, side)) text += std::format(" {} {}", stretch.begin, stretch.end);
      text += ';';
    }
  }
  return text;
}

void BorderJoiner::add_edges(const Member& member, const Ring& outline, Edges& edges) const {
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Corner from = outline[i];
    const Corner to = outline[(i + 1) % outline.size()];
    const std::optional<Side> side = CellBorder::side_between(from, to, cell_size_);
    if (!side) {
      edges.emplace_back(from, to);
      continue;
    }
    const int start = CellBorder::position_on(*side, from);
    const int low = std::min(start, CellBorder::position_on(*side, to));
    const int high = std::max(start, CellBorder::position_on(*side, to));
    int done = low;
    const auto pass = [&](int position, bool kept) {
      const auto corner = [&](int along) { return from.x == to.x ? Corner{from.x, along} : Corner{along, from.y}; };
      if (kept && position > done)
        edges.emplace_back(corner(start == low ? done : position), corner(start == low ? position : done));
      done = std::max(done, position);
    };
    for (const Stretch& other : touching(facing(member.cell, *side), low, high)) {
      pass(other.begin, true);
      pass(std::min(other.end, high),
           leaders_[number_of({beside(member.cell, *side), other.piece})] != leaders_[number_of(member)]);
    }
    pass(high, true);
  }
}

void BorderJoiner::join(CellIndex cell, const std::function<std::vector<Field>(CellIndex)>& pieces_of,
                        const std::function<void(const Field&)>& consume) const {
  std::map<CellIndex, std::vector<Field>> loaded;
  for (int first = 0; first < std::ssize(cells_.at(cell).border.pieces); ++first) {
    const std::vector<Member>& members = members_[number_of({cell, first})];
    if (members.empty()) continue;
    Field whole;
    Edges edges;
    for (const Member& member : members) {
      if (!loaded.contains(member.cell)) loaded[member.cell] = pieces_of(member.cell);
      Field piece = std::move(loaded[member.cell].at(member.piece));
      const auto move = [&](Corner& corner) {
        corner.x += (member.cell.column - cell.column) * cell_size_;
        corner.y += (member.cell.row - cell.row) * cell_size_;
      };
      const std::size_t known = edges.size();
      add_edges(member, piece.rings.front(), edges);
      for (auto& [from, to] : std::span(edges).subspan(known)) {
        move(from);
        move(to);
      }
      for (Ring& hole : std::span(piece.rings).subspan(1))
        std::ranges::for_each(whole.rings.emplace_back(std::move(hole)), move);
      if (whole.id == 0) whole.id = piece.id;
      whole.class_value = piece.class_value;
      whole.pixels += piece.pixels;
      whole.area += piece.area;
      whole.mean_confidence += piece.mean_confidence * static_cast<double>(piece.pixels);
    }
    whole.mean_confidence /= static_cast<double>(whole.pixels);
    for (Ring& ring : simple_rings(edges)) {
      if (is_outline(whole.rings.emplace_back(std::move(ring)))) whole.rings.front().swap(whole.rings.back());
    }
    consume(whole);
  }
}

}  // namespace cropmap::postprocess
