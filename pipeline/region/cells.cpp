#include "pipeline/region/cells.h"

#include <oneapi/tbb/parallel_invoke.h>

#include <ranges>

#include "core/error.h"
#include "io/ground.h"
#include "io/region_file.h"
#include "io/scratch_folder.h"
#include "io/staging.h"
#include "pipeline/report/preview.h"
#include "postprocess/mosaic/outline.h"
#include "postprocess/mosaic/overlay.h"
#include "postprocess/sieve.h"
#include "tiling/stream.h"

namespace cropmap::postprocess {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cover, pixels, area, confidence_sum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CellBorder::Piece, value, vertices, is_part)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CellBorder::Stretch, begin, end, piece)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CellBorder, pieces, sides)

}  // namespace cropmap::postprocess

namespace cropmap::pipeline {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cell, window, covers, low_confidence_pixels, border)

namespace {

namespace fs = std::filesystem;
using postprocess::Mosaic;

constexpr const char* kCellRecord = "cell.cbor";
constexpr Window kSquare{0, 0, kCellSize, kCellSize};

/// A scene, and how much of a cell and its margin it may reach.
using Contribution = std::pair<const PlacedScene*, Window>;

Point origin_of(const Window& window) { return {1.0 * window.x, 1.0 * window.y}; }

std::span<std::uint8_t> row_of(std::vector<std::uint8_t>& plane, const Window& frame, const Window& part, int row) {
  return std::span(plane).subspan(frame.offset(part.x, row), part.width);
}

class CellMaker {
 public:
  CellMaker(Cell& cell, const std::vector<Contribution>& scenes, const CellRecipe& recipe, const Cleanup& cleanup)
      : cell_(cell),
        recipe_(recipe),
        cleanup_(cleanup),
        grid_(recipe.lattice.cell(cell.index)),
        scratch_(recipe.folder),
        folder_(scratch_.path() / cell.name),
        frame_(frame_of(scenes)),
        mosaic_(frame_) {
    fs::create_directory(folder_);
    const std::optional<Region> clip = open_clip();
    if (clip && clip->bounds.intersection(frame_).empty()) return;
    for (const auto& [scene, part] : scenes) {
      throw_if_stop_requested();
      mosaic_.add(scene->open(origin_of(recipe.lattice.window_of(cell.index)), 1, true).read(part), scene->number,
                  recipe.options.preference == RegionOptions::Preference::confidence);
      simulated_ = simulated_ || scene->record->simulated;
    }
    // As in one scene's map, a field that the clip cuts keeps its class.
    if (cleanup.least_area > 0) sieve();
    if (clip) cut_to(*clip);
    cell.window = observed_bounds();
  }

  void write() {
    if (!cell_.window.empty()) {
      tbb::parallel_invoke([&] { write_layer(io::Layer::confidence, mosaic_.map.confidence); },
                           [&] { write_layer(io::Layer::classes, mosaic_.map.classes); },
                           [&] { write_layer(io::Layer::source, mosaic_.sources); }, [&] { measure_and_trace(); });
      write_record(folder_ / Cell::kThumbnails,
                   {thumbnail(mosaic_.map.classes), thumbnail(mosaic_.map.confidence), thumbnail(mosaic_.sources)});
    }
    write_record(folder_ / kCellRecord, cell_);
    io::flush_folder(folder_);
    fs::remove_all(recipe_.folder / cell_.name);
    fs::rename(folder_, recipe_.folder / cell_.name);
  }

 private:
  static Window frame_of(const std::vector<Contribution>& scenes) {
    Box box;
    for (const auto& [scene, part] : scenes) box.add(part);
    return box.window();
  }

  std::optional<Region> open_clip() const {
    if (recipe_.options.clip.empty()) return std::nullopt;
    SourceInfo square;
    square.grid = grid_;
    Progress silent;
    return io::open_region(recipe_.options.clip, square, silent);
  }

  void sieve() {
    int merged = frame_.y;
    postprocess::Sieve sieve(cleanup_.least_area, io::ground_areas(grid_.part(frame_)), [&](const RunRow& runs) {
      const std::span pixels = row_of(mosaic_.map.classes, frame_, frame_, merged++);
      for (const Run& run : runs) {
        if (run.value != kUnobserved) std::ranges::fill(pixels.subspan(run.begin, run.pixels()), run.value);
      }
    });
    for (int row = frame_.y; row < frame_.bottom(); ++row)
      sieve.add_row(find_runs(row_of(mosaic_.map.classes, frame_, frame_, row), 0, kNoClass));
    sieve.finish();
  }

  void cut_to(const Region& clip) {
    for (const Window& part : split(frame_.intersection(kSquare), 1024)) {
      const Block inside = clip.inside->read(part);
      for (int row = part.y; row < part.bottom(); ++row) {
        for (int column = part.x; column < part.right(); ++column) {
          if (inside.valid[part.offset(column, row)] == 0) mosaic_.clear(frame_.offset(column, row));
        }
      }
    }
  }

  Window observed_bounds() {
    const Window own = frame_.intersection(kSquare);
    Box box;
    for (int row = own.y; !own.empty() && row < own.bottom(); ++row) {
      const std::span pixels = row_of(mosaic_.map.classes, frame_, own, row);
      const auto is_observed = [](std::uint8_t value) { return value != kNoClass; };
      const auto backwards = std::views::reverse(pixels);
      const auto left = static_cast<int>(std::ranges::find_if(pixels, is_observed) - pixels.begin());
      if (left < own.width)
        box.add(Window{own.x + left, row,
                       static_cast<int>(backwards.end() - std::ranges::find_if(backwards, is_observed)) - left, 1});
    }
    return box.window();
  }

  template <typename Pixel>
  void write_layer(io::Layer layer, const std::vector<Pixel>& pixels) const {
    io::LayerWriter<Pixel> writer(scratch_.path() / cell_.layer(layer), layer,
                                  io::LayerHeader{grid_.part(cell_.window), recipe_.legend, simulated_, cell_.name,
                                                  recipe_.options.creation_options}
                                      .for_speed());
    writer.write(frame_.moved(-cell_.window.x, -cell_.window.y), pixels);
    writer.finish();
  }

  template <typename Pixel>
  std::vector<Pixel> thumbnail(const std::vector<Pixel>& pixels) const {
    std::vector<Pixel> picked;
    for (int row = Cell::kThumbnailStep / 2; row < kCellSize; row += Cell::kThumbnailStep) {
      for (int column = Cell::kThumbnailStep / 2; column < kCellSize; column += Cell::kThumbnailStep)
        picked.push_back(frame_.intersection({column, row, 1, 1}).empty() ? std::numeric_limits<Pixel>::max()
                                                                          : pixels[frame_.offset(column, row)]);
    }
    return picked;
  }

  void measure_and_trace() {
    const Window window = cell_.window;
    io::FieldSpool inner(folder_ / Cell::kInnerFields);
    io::FieldSpool pieces(folder_ / Cell::kBorderPieces);
    postprocess::CellTracer tracer(grid_, window,
                                   {cleanup_.simplification, cleanup_.vertex_limit, scratch_.path() / "parts"},
                                   [&](const Field& field, bool is_piece) { (is_piece ? pieces : inner).add(field); });
    const PixelAreas areas = io::ground_areas(grid_.part(window));
    postprocess::ClassAreas census;
    for (int row = window.y; row < window.bottom(); ++row) {
      const std::span confidence = row_of(mosaic_.map.confidence, frame_, window, row);
      RunRow runs = find_runs(row_of(mosaic_.map.classes, frame_, window, row), 0, kNoClass);
      add_confidence(runs, confidence);
      census.add(row - window.y, runs, areas);
      cell_.low_confidence_pixels += count_doubtful(confidence);
      if (recipe_.with_fields) tracer.add_row(std::move(runs));
    }
    cell_.covers = census.classes();
    cell_.border = tracer.finish();
    inner.close();
    pieces.close();
  }

  Cell& cell_;
  const CellRecipe& recipe_;
  const Cleanup& cleanup_;
  Grid grid_;
  io::ScratchFolder scratch_;
  fs::path folder_;
  /// As much of the cell and its margin as any scene reaches.
  Window frame_;
  Mosaic mosaic_;
  bool simulated_ = false;
};

bool read_cell(const fs::path& folder, Cell& cell) {
  const Record record = read_record(folder / cell.name / kCellRecord);
  if (record.is_null()) return false;
  Cell stored = cell;
  record.get_to(stored);
  for (const io::Layer layer : io::kLayers) {
    if (!stored.window.empty() && !fs::exists(folder / cell.layer(layer))) return false;
  }
  cell = std::move(stored);
  return true;
}

}  // namespace

Cells make_cells(const std::vector<PlacedScene>& scenes, const CellRecipe& recipe, Progress& progress) {
  // Cells look this far beyond themselves, so that neighbours decide alike on a patch that they share.
  constexpr int kLeastMargin = 128;
  const Lattice& lattice = recipe.lattice;
  const Cleanup cleanup(recipe.options.cleanup, lattice.home);
  const int margin = std::max(kLeastMargin, cleanup.reach);
  std::map<CellIndex, std::vector<Contribution>> reached;
  for (const PlacedScene& scene : scenes) {
    for (const CellIndex index : lattice.cells_in(scene.bounds().grown(margin))) {
      const Window part =
          postprocess::part_reached(scene.outline_from(origin_of(lattice.window_of(index))), kSquare.grown(margin));
      if (!part.empty()) reached[index].emplace_back(&scene, part);
    }
  }

  const std::string settings =
      key_of({lattice, recipe.clip_key, recipe.with_fields, cleanup.least_area, cleanup.simplification.tolerance,
              cleanup.vertex_limit, recipe.options.preference == RegionOptions::Preference::confidence,
              recipe.options.creation_options});
  Cells cells;
  std::vector<std::size_t> missing;
  for (const auto& [index, contributions] : reached) {
    if (std::ranges::all_of(contributions,
                            [](const Contribution& own) { return own.second.intersection(kSquare).empty(); }))
      continue;
    Record parts{settings};
    for (const auto& [scene, part] : contributions)
      parts.push_back({scene->record->stamp, scene->number, scene->shift});
    cells.all.push_back({index, std::format("r{}_c{}_{}", index.row, index.column, key_of(parts))});
    if (!read_cell(recipe.folder, cells.all.back())) missing.push_back(cells.all.size() - 1);
  }
  const auto make = [&](std::size_t index) {
    Cell& cell = cells.all[missing[index]];
    // Otherwise a worker that waits would start on another cell, and hold both in memory.
    tbb::this_task_arena::isolate([&] { CellMaker(cell, reached.at(cell.index), recipe, cleanup).write(); });
    return 1;
  };
  tiling::stream(missing.size(), make, [&](int /*one*/) {
    progress.advance("Mosaicking", static_cast<double>(++cells.made) / static_cast<double>(missing.size()));
  });
  return cells;
}

CellMap::CellMap(std::vector<Cell> all, const CellRecipe& recipe, bool simulated)
    : lattice(recipe.lattice), folder(recipe.folder), cells(std::move(all)) {
  std::erase_if(cells, [](const Cell& cell) { return cell.window.empty(); });
  if (cells.empty())
    throw InputError(
        "No scene has observed ground within {}. Check that --clip covers them and declares the right CRS.",
        recipe.options.clip);
  Box box;
  Record names;
  for (const Cell& cell : cells) {
    box.add(window_of(cell));
    names.push_back(cell.name);
  }
  frame = box.window();
  header = {lattice.home.part(frame), recipe.legend, simulated, key_of(names), recipe.options.creation_options};
}

Window CellMap::window_of(const Cell& cell) const {
  const Window square = lattice.window_of(cell.index);
  return cell.window.moved(square.x - frame.x, square.y - frame.y);
}

}  // namespace cropmap::pipeline
