#include "training/trained_ground.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <set>
#include <utility>

#include "io/digest.h"
#include "training/squares.h"

namespace cropmap::training {
namespace {

using inference::TrainedGround;

/// All that tells apart scenes without a CRS.
std::string digest_of(const SourceInfo& scene) {
  const Grid& grid = scene.grid;
  std::string text = std::format("{} {} {}", grid.width, grid.height,
                                 grid.georeferenced() ? "" : std::filesystem::path(scene.name).stem().string());
  for (const double term : grid.transform.terms) text += std::format(" {:.10g}", term);
  return io::sha256_of_text(text).substr(0, 16);
}

void find_runs(const LabelledGround& ground, const std::vector<const Cell*>& cells, TrainedGround& record) {
  std::map<int, ToSquares> places;
  std::set<Square> squares;
  for (const Cell* cell : cells) {
    ToSquares& place = places[cell->scene];
    if (!place) place = to_squares(ground.scenes[cell->scene].image->grid(), record.crs, record.transform);
    std::ranges::copy(squares_under(cell->window, place), std::inserter(squares, squares.end()));
  }
  record.runs.clear();
  for (const auto& [row, column] : squares) {
    const std::array run{static_cast<int>(row), static_cast<int>(column), static_cast<int>(column) + 1};
    if (!record.runs.empty() && record.runs.back()[0] == run[0] && record.runs.back()[2] == run[1]) {
      ++record.runs.back()[2];
    } else {
      record.runs.push_back(run);
    }
  }
}

bool holds(const TrainedGround& record, Square square) {
  const auto after =
      std::ranges::upper_bound(record.runs, square, {}, [](const auto& run) { return Square(run[0], run[1]); });
  return after != record.runs.begin() && after[-1][0] == square.first && square.second < after[-1][2];
}

}  // namespace

std::vector<TrainedGround> record_ground(const LabelledGround& ground) {
  constexpr std::size_t kMostRuns = 4000;
  std::map<std::pair<std::string, bool>, std::vector<const Cell*>> by_frame;
  for (const Cell& cell : ground.cells) {
    const Grid& grid = ground.scenes[cell.scene].image->grid();
    by_frame[{grid.crs, grid.georeferenced()}].push_back(&cell);
  }
  std::vector<TrainedGround> records;
  for (const auto& [frame, cells] : by_frame) {
    TrainedGround& record = records.emplace_back();
    record.crs = frame.first;
    const Affine& first = ground.scenes[cells.front()->scene].image->grid().transform;
    for (int doublings = 0; doublings == 0 || record.runs.size() > kMostRuns; ++doublings) {
      const double side = std::ldexp(ground.cell_size, doublings);
      record.transform = first.after({{0, side, 0, 0, 0, side}});
      find_runs(ground, cells, record);
    }
    for (int last = -1; const Cell* cell : cells) {
      if (record.crs.empty() && std::exchange(last, cell->scene) != cell->scene)
        record.scenes.push_back(digest_of(ground.scenes[last].image->info()));
    }
  }
  return records;
}

std::function<void(Block&)> trained_ground_eraser(const std::vector<TrainedGround>& records, const SourceInfo& scene) {
  std::vector<std::pair<TrainedGround, ToSquares>> relevant;
  for (const TrainedGround& record : records) {
    if (record.crs.empty() != scene.grid.crs.empty()) continue;
    if (record.crs.empty() && std::ranges::count(record.scenes, digest_of(scene)) == 0) continue;
    relevant.emplace_back(record, to_squares(scene.grid, record.crs, record.transform));
  }
  if (relevant.empty()) return nullptr;
  return [relevant = std::move(relevant)](Block& block) {
    for (const auto& entry : relevant)
      keep_squares(block, entry.second, [&](Square square) { return !holds(entry.first, square); });
  };
}

}  // namespace cropmap::training
