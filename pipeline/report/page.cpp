#include "pipeline/report/page.h"

#include <format>
#include <map>

#include "core/text.h"
#include "io/crs.h"
#include "io/qgis_style.h"

namespace cropmap::pipeline {
namespace {

using io::markup_text;

/// In one pass, so that nothing that is filled in is taken for a slot.
std::string filled(std::string_view page, const std::map<std::string_view, std::string>& slots) {
  std::string text;
  for (std::size_t open = page.find("{{"); open != std::string_view::npos; open = page.find("{{")) {
    const std::size_t close = page.find("}}", open);
    (text += page.substr(0, open)) += slots.at(page.substr(open + 2, close - open - 2));
    page.remove_prefix(close + 2);
  }
  return text += page;
}

std::string amount(const Report& hectares, const Report& pixels) {
  return hectares.is_null() ? std::format("{:.0f} pixels", pixels.get<double>()) : area_text(hectares);
}

std::string class_rows(const Report& areas, const Legend& legend) {
  double largest = 1e-9;
  for (const Report& row : areas) largest = std::max(largest, row["share"].get<double>());
  std::string rows;
  for (auto entry = legend.begin(); const Report& row : areas) {
    const double share = row["share"];
    const Report& confidence = row["confidence"];
    rows += std::format(
        R"(<tr><th><i class="swatch" style="background:{0}"></i><bdi>{1}</bdi><div class="bar" style="background:{0};width:{2:.1f}%"></div></th>)"
        "<td>{3}</td><td>{4:.1f}%</td><td>{5}</td></tr>\n",
        to_hex(entry++->colour), markup_text(row["class_name"]), 100 * share / largest,
        amount(row["area_ha"], row["pixels"]), 100 * share,
        confidence.is_null() ? "–" : std::format("{:.0f}%", confidence.get<double>()));
  }
  return rows;
}

std::string warning_list(const Report& properties) {
  std::string items;
  if (properties["cropmap:simulated"])
    items += "<li>The imagery is simulated. Nothing here describes real ground.</li>\n";
  for (const Report& warning : properties["cropmap:warnings"])
    items += std::format("<li>{}</li>\n", markup_text(warning));
  return items.empty() ? "" : std::format(R"(<ul id="warnings">{}</ul>)", items);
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

}  // namespace

std::string report_page(const Report& item, const Grid& grid, const Legend& legend, const Pictures& pictures,
                        const PageExtras& extras) {
  const Report& properties = item["properties"];
  const Report& totals = properties["cropmap:totals"];
  Report provenance;
  for (const char* name : {"version", "inputs", "model", "steps", "settings", "details", "options", "seconds"})
    provenance[name] = properties[std::format("cropmap:{}", name)];
  std::string day = properties["datetime"].get<std::string>().substr(0, 10);
  if (const std::string first = properties.value("start_datetime", day).substr(0, 10); first != day)
    day = first + " to " + day;
  const Point pixel = grid.pixel_size.value_or(Point{1, 1});
  const double mapped_pixels = std::max(1.0, totals["mapped_pixels"].get<double>());
  return filled(
      page_template(),
      {{"title", markup_text(item["id"])},
       {"subtitle", std::format("{} {} · {} · {} × {} pixels{}",
                                properties["cropmap:datetime_of"] == "acquisition" ? "Taken" : "Mapped", day,
                                markup_text(io::crs_name(grid.crs)), grid.width, grid.height,
                                grid.crs.empty() ? "" : std::format(" of {:.3g} m", grid.resolution().value_or(0)))},
       {"warnings", warning_list(properties)},
       {"aspect", std::format("{:.6f}", grid.width * pixel.x / (grid.height * pixel.y))},
       {"width", std::to_string(divide_up(grid.width, pictures.step))},
       {"label", pictures.label},
       {"overlay", extras.overlay.empty()
                       ? ""
                       : std::format(R"(<div class="layer"><img alt="Outlines" src="{}"></div>)", extras.overlay)},
       {"section", extras.section},
       {"imagery", pictures.imagery},
       {"classes", pictures.classes},
       {"doubts", pictures.doubts},
       {"caption",
        std::format("{}{}", markup_text(pictures.caption),
                    pictures.step == 1
                        ? ""
                        : std::format(" One pixel in {0}&nbsp;×&nbsp;{0} is shown; the rasters have them all.",
                                      pictures.step))},
       {"rows", class_rows(properties["cropmap:areas"], legend)},
       {"mapped", amount(totals["mapped_ha"], totals["mapped_pixels"])},
       {"unobserved", amount(totals["unobserved_ha"], totals["unobserved_pixels"])},
       {"threshold", std::to_string(kLowConfidence)},
       {"doubtful", std::format("{:.1f}%", 100 * totals["low_confidence_pixels"].get<double>() / mapped_pixels)},
       {"provenance", as_markup(provenance)}});
}

}  // namespace cropmap::pipeline
