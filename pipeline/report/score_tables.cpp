#include "pipeline/report/score_tables.h"

#include <format>

#include "io/qgis_style.h"

namespace cropmap::pipeline {

std::string score_text(const Report& value) {
  return value.is_null() ? "–" : std::format("{:.3f}", value.get<double>());
}

std::string class_name_markup(const MapClass& entry) {
  return std::format(R"(<i class="swatch" style="background:{}"></i><bdi>{}</bdi>)", to_hex(entry.colour),
                     io::markup_text(entry.name));
}

std::string score_rows(const Report& scores, const Report& before_balancing, const Legend& legend) {
  const bool balanced = !before_balancing.is_null();
  std::string rows = std::format(
      "<thead><tr><th>Class</th><th>Precision</th><th>Recall</th><th>F1</th><th>IoU</th><th>Found / "
      "true</th>{}</tr></thead>\n",
      balanced ? "<th>Unbalanced</th>" : "");
  for (std::size_t index = 0; index < legend.size(); ++index) {
    rows += std::format("<tr><th>{}</th>", class_name_markup(legend[index]));
    for (const char* name : {"precision", "recall", "f1", "iou", "area_ratio"})
      rows += std::format("<td>{}</td>", score_text(scores["classes"][index][name]));
    if (balanced) rows += std::format("<td>{}</td>", score_text(before_balancing["classes"][index]["area_ratio"]));
    rows += "</tr>\n";
  }
  return rows;
}

std::string confusion_rows(const Report& scores, const Legend& legend) {
  std::string rows = "<thead><tr><th></th>";
  for (const MapClass& entry : legend) rows += "<th>" + class_name_markup(entry) + "</th>";
  rows += "</tr></thead>\n";
  for (std::size_t index = 0; const Report& counts : scores["confusion_matrix"]) {
    const double total = std::max(1.0, scores["classes"][index]["labelled_pixels"].get<double>());
    rows += "<tr><th>" + class_name_markup(legend[index++]) + "</th>";
    for (const double count : counts)
      rows += std::format(R"html(<td title="{:.0f}" style="background:rgba(43,122,75,{:.2f})">{:.1f}%</td>)html", count,
                          0.6 * count / total, 100 * count / total);
    rows += "</tr>\n";
  }
  return rows;
}

}  // namespace cropmap::pipeline
