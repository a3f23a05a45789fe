#include "io/ground.h"
#include "pipeline/analysis/zone_table.h"
#include "pipeline/map_files.h"
#include "pipeline/region/products.h"
#include "tiling/stream.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kZoneRecord = "zones.cbor";

/// A zone, a class value, and the pixels, area and confidence sum of that class there.
using Share = std::tuple<std::size_t, int, double, double, double>;
using PartOfZone = std::pair<std::size_t, const io::ZonePart*>;

std::vector<Share> measure_cell(const CellMap& map, const Cell& cell, const std::vector<PartOfZone>& parts) {
  const Window window = map.window_of(cell);
  std::vector<io::Zone> zones;
  std::vector<std::size_t> numbers;
  for (const auto& [zone, part] : parts) {
    if (part->touched.intersection(window).empty()) continue;
    io::ZonePart own{part->touched.intersection(window).moved(-window.x, -window.y), part->rings};
    for (std::vector<Point>& ring : own.rings) {
      for (Point& corner : ring) corner = corner - Point{1.0 * window.x, 1.0 * window.y};
    }
    zones.push_back({{}, {std::move(own)}});
    numbers.push_back(zone);
  }
  if (zones.empty()) return {};
  const io::ClassRaster raster({map.folder / cell.layer(io::Layer::classes)});
  Progress silent;
  std::vector<Share> shares;
  for (auto zone = numbers.begin();
       const auto& covers : postprocess::measure_zones(raster, zones, io::ground_areas(raster.grid()), silent)) {
    for (const auto& [value, cover] : covers)
      shares.emplace_back(*zone, value, cover.pixels, cover.area, cover.confidence_sum);
    ++zone;
  }
  return shares;
}

}  // namespace

Report write_region_zones(const CellMap& map, io::ZoneOptions options, const std::string& key,
                          const fs::path& earlier_folder, const fs::path& draft, Progress& progress) {
  SourceInfo region;
  region.name = "the region";
  region.grid = map.header.grid;
  options.all_whole_areas = true;
  io::Zones zones = io::read_zones(options, region, true, true, progress);
  Declarations declared =
      options.declared_field.empty() ? Declarations{} : read_declarations(zones, map.header.legend, true, progress);

  std::map<CellIndex, std::vector<PartOfZone>> parts;
  for (const Cell& cell : map.cells) parts[cell.index];
  for (std::size_t zone = 0; zone < zones.list.size(); ++zone) {
    for (const io::ZonePart& part : zones.list[zone].parts) {
      for (const CellIndex index : map.lattice.cells_in(part.touched.moved(map.frame.x, map.frame.y))) {
        if (const auto found = parts.find(index); found != parts.end()) found->second.emplace_back(zone, &part);
      }
    }
  }

  const Record earlier = read_record(earlier_folder / kZoneRecord);
  Record measured;
  std::vector<postprocess::ZoneCovers> covers(zones.list.size());
  const auto measure = [&](std::size_t index) -> std::vector<Share> {
    const Cell& cell = map.cells[index];
    if (earlier.contains(key + cell.name)) return earlier[key + cell.name];
    return tbb::this_task_arena::isolate([&] { return measure_cell(map, cell, parts.at(cell.index)); });
  };
  tiling::stream(map.cells.size(), measure, [&](const std::vector<Share>& shares) {
    for (const auto& [zone, value, pixels, area, confidence_sum] : shares)
      add_to(covers[zone], value, postprocess::Cover{pixels, area, confidence_sum});
    measured[key + map.cells[measured.size()].name] = shares;
    progress.advance("Measuring zones", static_cast<double>(measured.size()) / static_cast<double>(map.cells.size()));
  });
  write_record(draft / kZoneRecord, measured);

  // A zone that lies wholly on the cells is to be exactly the sum of its pixels.
  for (std::size_t zone = 0; zone < covers.size(); ++zone) {
    std::optional<double>& whole = zones.list[zone].whole_area;
    const double on_cells = postprocess::total_of({covers[zone].begin(), covers[zone].end()}).area;
    if (whole && std::abs(*whole - on_cells) < 1e-5 * on_cells) whole.reset();
  }
  const ZoneTable table(std::move(zones), std::move(declared), std::move(covers), map.header.legend,
                        io::ground_areas(region.grid));
  for (const char* file : {kZoneTable, kZoneShapes}) table.write(draft / file);
  return table.summary();
}

}  // namespace cropmap::pipeline
