#include "postprocess/mosaic/overlay.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

#include "core/legend.h"
#include "core/runs.h"
#include "io/layer_files.h"
#include "postprocess/disjoint_sets.h"

namespace cropmap::postprocess {
namespace {

/// Pixels of one row with one class in the mosaic and one in the new scene.
struct Views {
  int begin;
  int end;
  int held;
  int offered;
  /// Among the runs that both observed.
  int number;

  bool contested() const { return held != kUnobserved && offered != kUnobserved; }
  bool is_like(const Views& other) const { return held == other.held && offered == other.offered; }
};

struct Contest {
  /// The new scene's confidence less the mosaic's, over all pixels.
  std::int64_t lead = 0;
  std::int64_t perimeter = 0;
  std::int64_t along_gaps = 0;
  bool cut_in_held = false;
  bool cut_in_offered = false;

  void add_border(const Views& own, const Views& other, int length) {
    perimeter += length;
    if (other.contested()) return;
    along_gaps += length;
    cut_in_held = cut_in_held || other.offered == own.offered;
    cut_in_offered = cut_in_offered || other.held == own.held;
  }

  bool goes_to_offered(bool by_confidence) const {
    // A patch that is bounded mostly by gaps has the shape of the overlap, not of a field.
    if (cut_in_held != cut_in_offered && 2 * along_gaps < perimeter) return cut_in_held;
    return by_confidence && lead > 0;
  }
};

class Overlap {
 public:
  Overlap(const ClassBlock& held, const ClassBlock& offered) : held_(held), offered_(offered) {
    for (int row = offered.window.y; row < offered.window.bottom(); ++row) add_row(row);
    for (int index = 0; index < std::ssize(rows_); ++index) weigh_row(index);
  }

  /// Calls `take(row, begin, end)` for the ground that goes to the new scene.
  void for_each_won(bool by_confidence, const auto& take) {
    for (int row = offered_.window.y; const std::vector<Views>& runs : rows_) {
      for (const Views& run : runs) {
        if (run.contested() ? contest_of(run).goes_to_offered(by_confidence) : run.offered != kUnobserved)
          take(row, run.begin, run.end);
      }
      ++row;
    }
  }

 private:
  Contest& contest_of(const Views& run) { return contests_[patches_.root(run.number)]; }

  void add_row(int row) {
    const Window& window = offered_.window;
    const auto runs_of = [&](const ClassBlock& block) {
      return find_runs(std::span(block.classes).subspan(block.window.offset(window.x, row), window.width), 0, kNoClass);
    };
    const RunRow held = runs_of(held_);
    const RunRow offered = runs_of(offered_);
    std::vector<Views> runs;
    for_each_overlap(held, offered, [&](int first, int second, int begin, int end) {
      Views& run = runs.emplace_back(begin, end, held[first].value, offered[second].value, 0);
      if (run.contested()) run.number = patches_.add();
    });
    if (!rows_.empty()) {
      for_each_overlap(rows_.back(), runs, [&](int upper, int lower, int /*begin*/, int /*end*/) {
        if (runs[lower].contested() && runs[lower].is_like(rows_.back()[upper]))
          patches_.join(rows_.back()[upper].number, runs[lower].number);
      });
    }
    rows_.push_back(std::move(runs));
  }

  void weigh_row(int index) {
    const auto add_border = [&](const Views& first, const Views& second, int length) {
      if (first.is_like(second)) return;
      if (first.contested()) contest_of(first).add_border(first, second, length);
      if (second.contested()) contest_of(second).add_border(second, first, length);
    };
    const std::vector<Views>& runs = rows_[index];
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i > 0) add_border(runs[i - 1], runs[i], 1);
      if (!runs[i].contested()) continue;
      const auto confidence_in = [&](const ClassBlock& block) {
        const std::uint8_t* first =
            &block.confidence[block.window.offset(offered_.window.x + runs[i].begin, offered_.window.y + index)];
        return std::accumulate(first, first + (runs[i].end - runs[i].begin), 0);
      };
      contest_of(runs[i]).lead += confidence_in(offered_) - confidence_in(held_);
    }
    if (index == 0) return;
    for_each_overlap(rows_[index - 1], runs, [&](int upper, int lower, int begin, int end) {
      add_border(rows_[index - 1][upper], runs[lower], end - begin);
    });
  }

  const ClassBlock& held_;
  const ClassBlock& offered_;
  std::vector<std::vector<Views>> rows_;
  DisjointSets patches_;
  boost::unordered_flat_map<int, Contest> contests_;
};

}  // namespace

Mosaic::Mosaic(const Window& window)
    : map{window, std::vector(window.area(), kNoClass), std::vector(window.area(), kNoClass)},
      sources(window.area(), io::kNoSource) {}

void Mosaic::add(const ClassBlock& scene, std::uint16_t number, bool by_confidence) {
  Overlap(map, scene).for_each_won(by_confidence, [&](int row, int begin, int end) {
    const std::size_t from = scene.window.offset(scene.window.x + begin, row);
    const std::size_t to = map.window.offset(scene.window.x + begin, row);
    std::copy_n(&scene.classes[from], end - begin, &map.classes[to]);
    std::copy_n(&scene.confidence[from], end - begin, &map.confidence[to]);
    std::fill_n(&sources[to], end - begin, number);
  });
}

void Mosaic::clear(std::size_t offset) {
  map.classes[offset] = map.confidence[offset] = kNoClass;
  sources[offset] = io::kNoSource;
}

}  // namespace cropmap::postprocess
