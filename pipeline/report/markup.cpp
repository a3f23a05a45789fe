#include "pipeline/report/markup.h"

#include <format>

#include "core/text.h"
#include "io/qgis_style.h"

namespace cropmap::pipeline {

using io::markup_text;

std::string filled(std::string_view page, const std::map<std::string_view, std::string>& slots) {
  std::string text;
  for (std::size_t open = page.find("{{"); open != std::string_view::npos; open = page.find("{{")) {
    const std::size_t close = page.find("}}", open);
    (text += page.substr(0, open)) += slots.at(page.substr(open + 2, close - open - 2));
    page.remove_prefix(close + 2);
  }
  return text += page;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the report
std::string as_markup(const Report& value) {
  if (value.is_string()) return markup_text(value);
  if (value.is_number_float()) return std::format("{:.6g}", value.get<double>());
  if (value.is_primitive()) return value.is_null() ? "–" : value.dump();
  if (value.empty()) return "none";
  std::vector<std::string> parts;
  for (const auto& [name, part] : value.items())
    parts.push_back(value.is_array() ? as_markup(part)
                                     : std::format("<dt>{}</dt><dd>{}</dd>", markup_text(name), as_markup(part)));
  return value.is_array() ? joined(parts, value[0].is_object() ? "" : ", ")
                          : std::format("<dl>{}</dl>", joined(parts, "\n"));
}

std::string warning_list(bool simulated, const Report& warnings) {
  std::string items = simulated ? "<li>The imagery is simulated. Nothing here describes real ground.</li>\n" : "";
  for (const Report& warning : warnings) items += std::format("<li>{}</li>\n", markup_text(warning));
  return items.empty() ? "" : std::format(R"(<ul id="warnings">{}</ul>)", items);
}

}  // namespace cropmap::pipeline
