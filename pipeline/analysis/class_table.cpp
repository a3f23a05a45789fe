#include "pipeline/analysis/class_table.h"

#include <format>

namespace cropmap::pipeline {

using postprocess::ClassEstimate;

void append_estimate(const postprocess::AreaEstimate& estimate, int value, const PixelAreas& areas, TableRow& row) {
  row.resize(row.size() + 2);
  if (estimate.classes.empty()) return;
  const auto found = estimate.classes.find(value);
  // A class that is neither mapped nor found has no area, and nothing to tell how sure that is.
  const auto [area, margin] = found != estimate.classes.end() ? found->second.area : postprocess::Estimate{};
  row[row.size() - 2] = areas.for_people(area);
  if (margin) row.back() = areas.for_people(*margin);
}

Table class_table(const Legend& legend, const postprocess::ClassCovers& covers, const PixelAreas& areas,
                  const postprocess::AreaEstimate* estimate) {
  std::vector<Column> columns{{"class_value"}, {"class_name"}, {"pixels"}, {"area_ha"}, {"share"}};
  if (estimate != nullptr) {
    columns.insert(columns.end(), {{std::format("estimated_{}", unit_of(areas))},
                                   {std::format("ci95_{}", unit_of(areas))},
                                   {"users_accuracy"},
                                   {"users_ci95"},
                                   {"producers_accuracy"},
                                   {"producers_ci95"}});
  }
  const double total = total_of(covers).area;
  std::vector<TableRow> rows;
  for (const MapClass& entry : legend) {
    const postprocess::Cover cover = covers.contains(entry.value) ? covers.at(entry.value) : postprocess::Cover{};
    TableRow& row = rows.emplace_back(TableRow{entry.value, entry.name, static_cast<std::int64_t>(cover.pixels),
                                               areas.known() ? TableCell(areas.for_people(cover.area)) : TableCell(),
                                               total > 0 ? cover.area / total : 0});
    if (estimate == nullptr) continue;
    append_estimate(*estimate, entry.value, areas, row);
    const ClassEstimate own =
        estimate->classes.contains(entry.value) ? estimate->classes.at(entry.value) : ClassEstimate{};
    for (const auto& accuracy : {own.users_accuracy, own.producers_accuracy}) {
      row.resize(row.size() + 2);
      if (accuracy) row[row.size() - 2] = accuracy->value;
      if (accuracy && accuracy->margin) row.back() = *accuracy->margin;
    }
  }
  return {columns, rows.size(), [rows](std::size_t index) { return rows[index]; }};
}

}  // namespace cropmap::pipeline
