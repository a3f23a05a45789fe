#include "pipeline/region/region_report.h"

#include "io/pictures.h"
#include "io/qgis_style.h"
#include "pipeline/report/page.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

std::map<std::string, const PlacedScene*> by_id(const std::vector<PlacedScene>& placed) {
  std::map<std::string, const PlacedScene*> scenes;
  for (const PlacedScene& scene : placed) scenes[scene.id] = &scene;
  return scenes;
}

Pictures pictures_of(const CellMap& map, const fs::path& draft) {
  constexpr int kShades = 24;
  Pictures pictures;
  pictures.step = picture_step(map.header.grid);
  pictures.label = "Scenes";
  pictures.caption =
      "Each scene's pixels have a shade of their own. Scenes that failed are outlined in red, and those left out in "
      "dashes.";
  const Window size = map.header.grid.coarser(pictures.step).window();
  const auto open = [&](io::Layer layer) { return io::ByteRaster(draft / (name_of(layer) + ".vrt")); };

  std::vector<std::uint8_t> shades;
  for (const std::uint16_t number : open(io::Layer::source).thumbnail<std::uint16_t>(pictures.step))
    shades.push_back(number == io::kNoSource ? 0 : 1 + (number % kShades));
  std::vector<std::array<std::uint8_t, 4>> palette(1);
  for (int shade = 1; shade <= kShades; ++shade) {
    const auto [red, green, blue] = default_colour(shade);
    palette.push_back({red, green, blue, 150});
  }
  pictures.imagery = io::png_url(size.width, size.height, shades, palette);

  std::vector<std::uint8_t> doubts = open(io::Layer::confidence).thumbnail<std::uint8_t>(pictures.step);
  for (std::uint8_t& percent : doubts) percent = percent < kLowConfidence ? 1 : 0;
  pictures.draw_map(size.width, size.height, open(io::Layer::classes).thumbnail<std::uint8_t>(pictures.step), doubts,
                    map.header.legend);
  return pictures;
}

std::string outlines_of(const CellMap& map, const std::vector<SceneNote>& notes,
                        const std::vector<PlacedScene>& placed) {
  const Grid& grid = map.header.grid;
  const io::Reprojection to_map(io::geographic_crs(), grid.crs);
  const auto scenes = by_id(placed);
  std::string svg = std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" preserveAspectRatio="none" font-family="sans-serif" text-anchor="middle">)",
      grid.width, grid.height);
  for (const SceneNote& note : notes) {
    const PlacedScene* scene = scenes.contains(note.id) ? scenes.at(note.id) : nullptr;
    std::vector<Point> outline = note.corners;
    for (Point& corner : outline) corner = grid.transform.inverse()(to_map.forward(corner));
    if (scene != nullptr) outline = scene->outline_from({1.0 * map.frame.x, 1.0 * map.frame.y});
    Box box;
    std::string points;
    for (const Point corner : outline) {
      box.add(corner);
      points += std::format("{:.0f},{:.0f} ", corner.x, corner.y);
    }
    if (box.empty()) continue;
    const bool failed = note.status == "failed";
    svg += std::format(
        R"(<polygon points="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}" vector-effect="non-scaling-stroke"/>)",
        points, failed ? "#d00" : "#222", failed ? 2 : 1, scene != nullptr || failed ? "none" : "4");
    if (scene == nullptr) continue;
    const Point middle = (box.low + box.high) * 0.5;
    const double height = std::min(box.size().y / 4, std::max(grid.width, grid.height) / 30.0);
    svg += std::format(
        R"(<text x="{:.0f}" y="{:.0f}" font-size="{:.1f}" stroke="#fff" stroke-width="{:.1f}" paint-order="stroke">{}</text>)",
        middle.x, middle.y + (height / 3), height, height / 6, scene->number);
  }
  svg += "</svg>";
  return io::data_url("svg+xml", {reinterpret_cast<const std::uint8_t*>(svg.data()), svg.size()});
}

std::string as_markup(const Table& table) {
  std::string text = R"(<h2>Scenes</h2><table id="scenes"><thead><tr>)";
  for (const char* title :
       {"Source", "Scene", "Date", "Status", "Moved east, m", "Moved north, m", "Matched neighbours", "Reason"})
    text += std::format("<th>{}</th>", title);
  text += "</tr></thead><tbody>\n";
  for (std::size_t row = 0; row < table.size; ++row) {
    text += "<tr>";
    for (const TableCell& cell : table.row(row)) text += std::format("<td>{}</td>", io::markup_text(cell_text(cell)));
    text += "</tr>\n";
  }
  return text + "</tbody></table>";
}

}  // namespace

Table scene_table(const std::vector<SceneNote>& notes, const std::vector<PlacedScene>& placed, const Lattice& lattice) {
  const Point pixel = lattice.home.pixel_size.value_or(Point{1, 1});
  const auto row = [&notes, scenes = by_id(placed), pixel](std::size_t index) {
    const SceneNote& note = notes[index];
    TableRow cells{{}, note.id, note.date, note.status, {}, {}, {}, note.reason};
    if (const auto found = scenes.find(note.id); found != scenes.end()) {
      const PlacedScene& scene = *found->second;
      cells[0] = scene.number;
      cells[4] = 0 + (std::round(scene.shift.x * pixel.x * 100) / 100);
      cells[5] = 0 - (std::round(scene.shift.y * pixel.y * 100) / 100);
      cells[6] = scene.ties;
    }
    return cells;
  };
  return {{{"source"},
           {"scene"},
           {"date"},
           {"status"},
           {"shift_east_m"},
           {"shift_north_m"},
           {"matched_neighbours"},
           {"reason"}},
          notes.size(),
          row};
}

std::string region_page(const Report& item, const CellMap& map, const std::vector<SceneNote>& notes,
                        const std::vector<PlacedScene>& placed, const fs::path& draft) {
  return report_page(item, map.header.grid, map.header.legend, pictures_of(map, draft),
                     {outlines_of(map, notes, placed), as_markup(scene_table(notes, placed, map.lattice))});
}

}  // namespace cropmap::pipeline
