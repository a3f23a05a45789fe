#include "pipeline/cli/batch_printing.h"

#include "core/error.h"
#include "core/text.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/printing.h"

namespace cropmap::pipeline::cli {
namespace {

std::string text_of(const Report& value) { return value.get<std::string>(); }

std::string size_text(double bytes) {
  return bytes < 1e9 ? std::format("{:.0f} MB", std::ceil(bytes / 1e6)) : std::format("{:.1f} GB", bytes / 1e9);
}

void print_scenes(const Report& scenes, const char* title, const std::vector<std::string>& statuses,
                  std::ostream& out) {
  std::vector<const Report*> rows;
  std::size_t width = 0;
  for (const Report& scene : scenes) {
    if (std::ranges::count(statuses, text_of(scene["status"])) == 0) continue;
    rows.push_back(&scene);
    width = std::max(width, text_of(scene["scene"]).size());
  }
  if (!rows.empty()) out << title << ":\n";
  for (const Report* row : rows) {
    const Report& scene = *row;
    out << std::format("  {:<{}}  {}\n", text_of(scene["scene"]), width,
                       text_of(text_of(scene["reason"]).empty() ? scene["path"] : scene["reason"]));
  }
}

void print_forecast(const Report& report, std::ostream& out) {
  print_scenes(report["scenes"], "To map", {"pending"}, out);
  print_scenes(report["scenes"], "Left for now", {"arriving", "claimed"}, out);
  print_scenes(report["scenes"], "Skipped", {"skipped"}, out);
  if (!report["passed_over"].empty()) out << "Not scenes:\n";
  for (const Report& file : report["passed_over"])
    out << std::format("  {}: {}\n", text_of(file["path"]), text_of(file["reason"]));
  const Report& forecast = report["forecast"];
  const Report& gaps = forecast["gaps"];
  const std::string where = gaps["within"].is_null() ? "between the scenes" : "within " + text_of(gaps["within"]);
  out << std::format("Gaps {}, clouds aside: {}, of {} in all.\n", where, gaps["count"].get<int>(),
                     area_text(gaps["hectares"]));
  for (const Report& gap : gaps["largest"]) {
    out << std::format("  {:>16} around longitude {:.4f}, latitude {:.4f}\n", area_text(gap["hectares"]),
                       gap["longitude"].get<double>(), gap["latitude"].get<double>());
  }
  if (forecast["hectares"] == 0) return;
  out << std::format("Mapping {} would take about {}, going by {}, and about {} of the {} that are free.\n",
                     area_text(forecast["hectares"]), duration_text(forecast["seconds"]),
                     text_of(forecast["seconds_from"]), size_text(forecast["disk_bytes"]),
                     size_text(forecast["free_bytes"]));
}

}  // namespace

void print_batch(const Report& report, std::ostream& out) {
  std::vector<std::string> counts;
  for (const auto& [status, count] : report["counts"].items()) {
    if (count != 0) counts.push_back(std::format("{} {}", count.get<int>(), status));
  }
  out << std::format("Scenes: {}.\n", counts.empty() ? "none" : listed(counts));
  if (report.contains("forecast")) {
    print_forecast(report, out);
  } else if (!report["passed_over"].empty()) {
    out << std::format("Files that are no scenes: {}. --dry-run says why.\n", report["passed_over"].size());
  }
  const Report& region = report["region"];
  const std::string folder = report["output"];
  if (region == "published") {
    out << std::format("Published the region in {}, in {}.\n", folder, duration_text(report["seconds"]));
    print_areas(report["areas"], out);
    print_zone_summary(report, out);
  }
  if (region == "unchanged") out << std::format("The region in {} is up to date.\n", folder);
  if (region == "held back") out << std::format("The region in {} keeps its previous map.\n", folder);
  if (region == "no scene") out << "No scene is mapped, so there is no regional map yet.\n";
  if (region == "left to another run") out << "Another run is still mapping, and will publish the region.\n";
  if (region == "queued")
    out << std::format("The Slurm job {} will publish the region.\n", text_of(report["region_job"]));
  print_scenes(report["scenes"], "Failed", {"failed"}, out);
}

}  // namespace cropmap::pipeline::cli
