#include "postprocess/strip_tracer.h"

#include <algorithm>
#include <ranges>

#include "postprocess/arc_simplifier.h"
#include "postprocess/disjoint_sets.h"

namespace cropmap::postprocess {
namespace {

constexpr int kNone = SeamRun::kNoPatch;

/// Connected pixels of one class within the strip.
struct Component {
  int value = 0;
  /// Among the strip's patches, if it reaches a seam.
  int patch = kNone;
  /// The head of the list of arcs around it.
  int last_side = kNone;
  std::int64_t pixels = 0;
  std::int64_t confidence_sum = 0;
  double area = 0;
  double perimeter = 0;
};

class StripTracer {
 public:
  StripTracer(int top, std::span<const RunRow> rows, const PixelAreas& areas, const Simplification& simplification)
      : rows_(rows), simplification_(simplification), strip_{top, top + static_cast<int>(rows.size()), {}, {}, {}, {}} {
    find_components(areas);
    trace_arcs();
  }

  TracedStrip finish() {
    strip_.first_row = seam_of(rows_.front(), 0);
    strip_.last_row = seam_of(rows_.back(), component_of_.size() - rows_.back().size());
    strip_.fields.reserve(components_.size() - strip_.patches.size());
    Patch within;
    for (const Component& component : components_) {
      Patch& patch = component.patch == kNone ? within : strip_.patches[component.patch];
      patch.value = component.value;
      patch.pixels = component.pixels;
      patch.confidence_sum = component.confidence_sum;
      patch.area = component.area;
      for (int side = component.last_side; side != kNone; side = arcs_[side / 2].earlier_sides.at(side % 2)) {
        const Arc& arc = arcs_[side / 2];
        const auto corners = std::span(corners_).subspan(arc.begin, arc.count);
        if (side % 2 == 0) {
          patch.add_piece(corners, arc.first, arc.last);
        } else {
          patch.add_piece(std::views::reverse(corners), opposite(arc.last), opposite(arc.first));
        }
      }
      if (component.patch == kNone) strip_.fields.push_back(patch.close());
    }
    return std::move(strip_);
  }

 private:
  /// Its right side has twice its number, and its left side the next.
  struct Arc {
    int begin;
    int count;
    Heading first;
    Heading last;
    std::array<int, 2> earlier_sides{kNone, kNone};
  };

  void find_components(const PixelAreas& areas) {
    std::size_t count = 0;
    for (const RunRow& row : rows_) count += row.size();
    DisjointSets groups(count);
    std::vector<int> covered(count);
    for (int y = 1, first = 0; y < std::ssize(rows_); ++y) {
      const RunRow& above = rows_[y - 1];
      const int second = first + static_cast<int>(above.size());
      for_each_overlap(above, rows_[y], [&](int upper, int lower, int begin, int end) {
        if (above[upper].value != rows_[y][lower].value) return;
        groups.join(first + upper, second + lower);
        covered[second + lower] += end - begin;
      });
      first = second;
    }
    component_of_.assign(count, kNone);
    const Point size = simplification_.pixel_size;
    for (int y = strip_.top, next = 0; y < strip_.bottom; ++y) {
      for (const Run& run : rows_[y - strip_.top]) {
        const int number = next++;
        if (run.value == kUnobserved) continue;
        int& index = component_of_[groups.root(number)];
        if (index == kNone) {
          index = static_cast<int>(components_.size());
          components_.push_back({run.value});
        }
        Component& component = components_[component_of_[number] = index];
        component.pixels += run.pixels();
        component.confidence_sum += run.confidence_sum;
        component.area += areas.of_run(y, run.begin, run.end);
        component.perimeter += 2 * (size.y + (size.x * (run.pixels() - covered[number])));
      }
    }
  }

  /// Twice the area over the perimeter is less than a rectangle's corners lie from its diagonal. So however large the
  /// tolerance, a plant or a ditch keeps its shape.
  double tolerance_for(const Component& component) const {
    const Point size = simplification_.pixel_size;
    return 2 * static_cast<double>(component.pixels) * size.x * size.y / component.perimeter;
  }

  void trace_arcs() {
    BoundaryGraph graph(strip_.top, rows_);
    ArcSimplifier simplifier(graph, simplification_.pixel_size);
    for (BoundaryGraph::Arc found; graph.next_arc(found);) {
      Arc arc{static_cast<int>(corners_.size()), 0, found.first, found.last};
      double tolerance = simplification_.tolerance;
      for (const int side : {0, 1}) {
        const int run = side == 0 ? found.right_run : found.left_run;
        if (run == BoundaryGraph::kOutside || component_of_[run] == kNone) continue;
        Component& component = components_[component_of_[run]];
        arc.earlier_sides.at(side) = std::exchange(component.last_side, (2 * static_cast<int>(arcs_.size())) + side);
        tolerance = std::min(tolerance, tolerance_for(component));
      }
      simplifier.simplify(found.vertices, tolerance, corners_);
      arc.count = static_cast<int>(corners_.size()) - arc.begin;
      arcs_.push_back(arc);
    }
  }

  std::vector<SeamRun> seam_of(const RunRow& row, std::size_t number) {
    std::vector<SeamRun> seam;
    for (const Run& run : row) {
      const int index = component_of_[number++];
      if (index != kNone && components_[index].patch == kNone) {
        components_[index].patch = static_cast<int>(strip_.patches.size());
        strip_.patches.emplace_back();
      }
      seam.push_back({run.end, index == kNone ? kNone : components_[index].patch});
    }
    return seam;
  }

  std::span<const RunRow> rows_;
  const Simplification& simplification_;
  TracedStrip strip_;
  std::vector<Component> components_;
  /// For each run.
  std::vector<int> component_of_;
  std::vector<Arc> arcs_;
  std::vector<Corner> corners_;
};

}  // namespace

TracedStrip trace_strip(int top, std::span<const RunRow> rows, const PixelAreas& areas,
                        const Simplification& simplification) {
  return StripTracer(top, rows, areas, simplification).finish();
}

}  // namespace cropmap::postprocess
