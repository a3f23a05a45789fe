#include "core/error.h"
#include "io/locations.h"
#include "pipeline/map_files.h"
#include "pipeline/region/products.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

/// Features that change together: those within a cell, or those of its border.
struct FieldSet {
  const Cell* cell;
  bool of_border;
  std::string key;
};

/// Differs once anyone has edited the file.
std::string state_of(const fs::path& path) {
  const auto file = io::find_file(path);
  return file ? std::format("{} {}", file->bytes, file->changed) : "";
}

/// A cell has at most 2^24 fields, and the sum stays exact in a double.
std::int64_t first_id_in(CellIndex cell, const Lattice& lattice) {
  constexpr std::int64_t kSide = (2 * kFarthestCell) + 8;
  const Window window = lattice.window_of(cell);
  return ((((window.y / kCellSize) + (kSide / 2)) * kSide) + (window.x / kCellSize) + (kSide / 2)) * 100'000'000;
}

}  // namespace

void write_region_fields(const CellMap& map, std::size_t vertex_limit, const Edition& earlier,
                         const fs::path& earlier_folder, Edition& edition, const fs::path& draft) {
  std::map<CellIndex, postprocess::BorderJoiner::Cell> borders;
  for (const Cell& cell : map.cells) borders[cell.index] = {cell.name, cell.border};
  const postprocess::BorderJoiner joiner(borders, kCellSize, vertex_limit);

  std::vector<FieldSet> sets;
  for (const Cell& cell : map.cells)
    sets.insert(sets.end(),
                {{&cell, false, cell.name}, {&cell, true, key_of({cell.name, joiner.description_of(cell.index)})}});
  auto stale = state_of(earlier_folder / kFields) == earlier.field_file ? earlier.field_numbers
                                                                        : decltype(earlier.field_numbers)();
  auto& numbers = edition.field_numbers;
  for (const FieldSet& set : sets) numbers.insert(stale.extract(set.key));

  const fs::path path = draft / kFields;
  if (numbers.size() == sets.size() && stale.empty()) {
    carry_over(earlier_folder / kFields, draft);
    edition.field_file = state_of(path);
    return;
  }
  // A new file gets its spatial index in one go, which is several times as fast.
  if (4 * numbers.size() < 3 * sets.size()) {
    numbers.clear();
    stale.clear();
  } else {
    fs::copy_file(earlier_folder / kFields, path);
    fs::permissions(path, fs::perms::owner_write, fs::perm_options::add);
  }
  FieldLayer layer(path, map.header.grid.crs, {map.header.legend, nullptr});
  for (const auto& [key, range] : stale) layer.writer().erase(range[0], range[1]);
  const auto pieces_of = [&](CellIndex index) {
    std::vector<Field> pieces;
    io::read_spool(map.folder / borders.at(index).key / Cell::kBorderPieces,
                   [&](Field piece) { pieces.push_back(std::move(piece)); });
    return pieces;
  };
  for (const auto& [cell, of_border, key] : sets) {
    throw_if_stop_requested();
    if (numbers.contains(key)) continue;
    std::int64_t count = 0;
    const auto write = [&, transform = map.lattice.cell(cell->index).transform,
                        first_id = first_id_in(cell->index, map.lattice)](Field field) {
      field.id += first_id;
      layer.write(field, transform);
      ++count;
    };
    if (of_border) {
      joiner.join(cell->index, pieces_of, write);
    } else {
      io::read_spool(map.folder / cell->name / Cell::kInnerFields, write);
    }
    numbers[key] = {layer.writer().last_number() - count + 1, layer.writer().last_number()};
  }
  layer.finish();
  edition.field_file = state_of(path);
}

}  // namespace cropmap::pipeline
