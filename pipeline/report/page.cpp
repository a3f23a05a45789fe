#include "pipeline/report/page.h"

#include <format>

#include "core/text.h"
#include "io/crs.h"
#include "io/qgis_style.h"
#include "pipeline/report/markup.h"
#include "pipeline/report/templates.h"

namespace cropmap::pipeline {
namespace {

using io::markup_text;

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
       {"warnings", warning_list(properties["cropmap:simulated"], properties["cropmap:warnings"])},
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
