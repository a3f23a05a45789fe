#include "postprocess/boundary_graph.h"

#include <algorithm>
#include <bit>

namespace cropmap::postprocess {
namespace {

constexpr unsigned bit(Heading heading) { return 1U << static_cast<unsigned>(heading); }
constexpr unsigned bit_if(bool condition, Heading heading) { return condition ? bit(heading) : 0; }
Heading first_of(unsigned sides) { return static_cast<Heading>(std::countr_zero(sides)); }

/// Steps through a row's runs, with unobserved ground before and after them.
struct Cursor {
  std::span<const Run> runs;
  int first;
  int index = -1;
  int number = BoundaryGraph::kOutside;
  int value = kUnobserved;
  int end = runs.empty() ? std::numeric_limits<int>::max() : 0;

  void pass(int x) {
    if (end != x) return;
    const bool within = ++index < std::ssize(runs);
    number = within ? first + index : BoundaryGraph::kOutside;
    value = within ? runs[index].value : kUnobserved;
    end = within ? runs[index].end : std::numeric_limits<int>::max();
  }
};

}  // namespace

BoundaryGraph::BoundaryGraph(int top, std::span<const RunRow> rows)
    : top_(top), bottom_(top + static_cast<int>(rows.size())) {
  // For each column, the last vertex from which a side leads down.
  std::vector<int> hanging(rows.front().back().end + 1);
  NumberedRow above{{}, 0};
  for (int y = top_; y <= bottom_; ++y) {
    const NumberedRow below{y < bottom_ ? rows[y - top_] : std::span<const Run>(),
                            above.first + static_cast<int>(above.runs.size())};
    line_starts_.push_back(static_cast<int>(size()));
    add_line(y, above, below, hanging);
    above = below;
  }
  line_starts_.push_back(static_cast<int>(size()));
}

void BoundaryGraph::add_line(int y, NumberedRow above, NumberedRow below, std::vector<int>& hanging) {
  const bool seam = y == top_ || y == bottom_;
  Cursor north{above.runs, above.first};
  Cursor south{below.runs, below.first};
  for (int x = 0; x < std::ssize(hanging); x = std::min(north.end, south.end)) {
    const Cursor north_west = north;
    const Cursor south_west = south;
    north.pass(x);
    south.pass(x);
    const unsigned across = seam ? 0
                                 : bit_if(north_west.value != south_west.value, Heading::left) |
                                       bit_if(north.value != south.value, Heading::right);
    const bool up = north_west.value != north.value;
    const bool down = south_west.value != south.value;
    const auto sides = static_cast<std::uint8_t>(across | bit_if(up, Heading::up) | bit_if(down, Heading::down));
    if (across == 0 && up == down) continue;

    const auto vertex = static_cast<int>(size());
    corners_.push_back({x, y});
    links_.push_back(
        {up ? hanging[x] : -1, -1, {north_west.number, north.number, south.number, south_west.number}, sides, sides});
    if (up) links_[hanging[x]].down = vertex;
    if (down) hanging[x] = vertex;
  }
}

bool BoundaryGraph::ends_arcs(int vertex) const { return std::popcount(links_[vertex].sides) != 2; }

int BoundaryGraph::neighbour(int vertex, Heading heading) const {
  if (heading == Heading::right) return vertex + 1;
  if (heading == Heading::left) return vertex - 1;
  return heading == Heading::up ? links_[vertex].up : links_[vertex].down;
}

bool BoundaryGraph::adjacent(int first, int second) const {
  const Links& links = links_[std::min(first, second)];
  return links.down == std::max(first, second) ||
         (std::abs(first - second) == 1 && (links.sides & bit(Heading::right)) != 0);
}

int BoundaryGraph::first_from(int y, double x) const {
  const auto found = std::ranges::lower_bound(corners_.begin() + line_starts_[y - top_],
                                              corners_.begin() + line_starts_[y - top_ + 1], x, {}, &Corner::x);
  return static_cast<int>(found - corners_.begin());
}

void BoundaryGraph::follow(int vertex, Arc& arc) {
  arc.first = first_of(links_[vertex].untaken);
  const auto quarter = static_cast<unsigned>(arc.first);
  arc.left_run = links_[vertex].around.at((quarter + 1) % 4);
  arc.right_run = links_[vertex].around.at((quarter + 2) % 4);
  arc.vertices.assign(1, vertex);
  for (Heading heading = arc.first;; heading = first_of(links_[vertex].untaken)) {
    links_[vertex].untaken &= ~bit(heading);
    vertex = neighbour(vertex, heading);
    links_[vertex].untaken &= ~bit(opposite(heading));
    arc.vertices.push_back(vertex);
    arc.last = heading;
    if (ends_arcs(vertex) || links_[vertex].untaken == 0) return;
  }
}

bool BoundaryGraph::next_arc(Arc& arc) {
  while (true) {
    for (; searched_ < std::ssize(links_); ++searched_) {
      if (links_[searched_].untaken == 0 || !(only_rings_left_ || ends_arcs(searched_))) continue;
      follow(searched_, arc);
      return true;
    }
    if (only_rings_left_) return false;
    only_rings_left_ = true;
    searched_ = 0;
  }
}

}  // namespace cropmap::postprocess
