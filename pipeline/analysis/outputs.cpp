#include "pipeline/analysis/outputs.h"

#include <format>

#include "core/text.h"
#include "io/ground.h"
#include "io/vector_writer.h"

namespace cropmap::pipeline {

namespace fs = std::filesystem;

bool is_csv(const fs::path& path) { return lower_case(path.extension().string()) == ".csv"; }

io::Staging stage_output(const OutputOptions& output, const std::string& crs, const SourceInfo& map) {
  if (is_csv(output.path)) return {output.path, output.overwrite, map.files};
  std::vector<std::string> names = io::vector_files(output.path, crs);
  const fs::path style = fs::path(output.path).replace_extension(".qml");
  std::error_code ignored;
  const bool of_the_map = fs::equivalent(style, fs::path(map.name).replace_extension(".qml"), ignored);
  if (lower_case(output.path.extension().string()) != ".gpkg" && !of_the_map &&
      (output.overwrite || !fs::exists(style)))
    names.push_back(style.filename());
  return {output.path.parent_path(), names, output.overwrite, map.files};
}

PixelAreas measure_pixels(const SourceInfo& map, Progress& progress) {
  if (map.grid.crs.empty())
    progress.warn(std::format("{} has no CRS, so areas are given in pixels, not hectares.", map.name));
  return io::ground_areas(map.grid);
}

Report as_report(const Table& table) {
  Report rows = Report::array();
  for (std::size_t index = 0; index < table.size; ++index) {
    Report& row = rows.emplace_back(Report::object());
    for (auto column = table.columns.begin(); const TableCell& cell : table.row(index)) {
      Report& value = row[column++->name];
      if (const auto* whole = std::get_if<std::int64_t>(&cell)) value = *whole;
      if (const auto* number = std::get_if<double>(&cell)) value = *number;
      if (const auto* text = std::get_if<std::string>(&cell)) value = *text;
    }
  }
  return rows;
}

}  // namespace cropmap::pipeline
