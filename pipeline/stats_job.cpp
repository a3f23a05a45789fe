#include "pipeline/stats_job.h"

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "pipeline/analysis/class_table.h"
#include "pipeline/analysis/outputs.h"
#include "pipeline/analysis/zone_table.h"

namespace cropmap::pipeline {
namespace {

using postprocess::AreaEstimate;

void warn_of_thin_strata(const AreaEstimate& estimate, const io::ClassRaster& map, Progress& progress) {
  std::vector<std::string> names;
  names.reserve(estimate.thin_strata.size());
  for (const int value : estimate.thin_strata) names.push_back(map.describe(value).name);
  if (names.empty()) return;
  const char* outcome = estimate.classes.empty() ? "no area can be corrected" : "no interval can be given";
  progress.warn(std::format(
      "These mapped classes have fewer than two checked points, so {}: {}. Check more of the sample.",
      estimate.overall_accuracy.margin ? "each interval is widened by their area" : outcome, listed(names)));
}

/// The table of the whole map.
Table report_classes(const io::ClassRaster& map, const postprocess::ClassAreas& census, const PixelAreas& areas,
                     const std::optional<PointChecks>& points, Report& report, Progress& progress) {
  constexpr std::size_t kMostClasses = 100'000;
  const postprocess::ClassCovers covers = census.classes();
  if (covers.size() > kMostClasses)
    throw InputError("{} has over {} values, so it is not a class map.", map.info().name, kMostClasses);
  std::vector<int> values;
  for (const auto& [value, cover] : covers) values.push_back(value);
  std::optional<AreaEstimate> estimate;
  if (points) report["accuracy"] = report_point_scores(*points, map);
  if (points && points->strata) {
    estimate = postprocess::estimate_areas(covers, points->checks);
    warn_of_thin_strata(*estimate, map, progress);
    for (const auto& [value, own] : estimate->classes) values.push_back(value);
    report["accuracy"]["overall_accuracy_ci95"] = or_null(estimate->overall_accuracy.margin);
  }
  const Table table = class_table(legend_with(map, values), covers, areas, estimate ? &*estimate : nullptr);
  report["areas"] = as_report(table);
  report[std::format("mapped_{}", unit_of(areas))] = areas.for_people(total_of(covers).area);
  report[std::format("unobserved_{}", unit_of(areas))] = areas.for_people(census.unobserved().area);
  return table;
}

}  // namespace

Report stats(const StatsOptions& options, Progress& progress) {
  const bool by_zone = !options.zones.path.empty();
  const bool wanted = !options.output.path.empty();
  const bool joined = wanted && !is_csv(options.output.path);
  if (joined && !by_zone)
    throw InputError("Without --zones there are no geometries to join to. End {} in .csv.", options.output.path);
  const io::ClassRaster map(options.map);
  const PixelAreas areas = options.in_pixels ? PixelAreas() : measure_pixels(map.info(), progress);
  io::Zones zones = by_zone ? io::read_zones(options.zones, map.info(), areas.known(), joined, progress) : io::Zones{};

  Census census(map, areas, progress);
  SourceInfo inputs = map.info();
  std::ranges::copy(zones.files, std::back_inserter(inputs.files));
  std::optional<PointChecks> points;
  if (!options.reference.path.empty()) {
    points = check_points(options.reference, map, census, progress);
    std::ranges::copy(points->files, std::back_inserter(inputs.files));
  }
  // NOLINTNEXTLINE(modernize-make-unique): a Staging cannot be moved
  const std::unique_ptr<io::Staging> staging(wanted ? new io::Staging(stage_output(options.output, zones.crs, inputs))
                                                    : nullptr);

  Report report{{"simulated", map.info().simulated}};
  if (wanted) report["output"] = options.output.path;
  if (!by_zone || points) {
    const Table table = report_classes(map, census.get(), areas, points, report, progress);
    if (wanted && !by_zone) io::write_csv(staging->path(), table);
  }
  if (by_zone) {
    Declarations declared;
    if (!options.zones.declared_field.empty())
      declared = read_declarations(zones, map.named_classes(), !map.legend().empty(), progress);
    const ZoneTable table(std::move(zones), std::move(declared), map, areas, points ? &*points : nullptr, progress);
    if (wanted) table.write(staging->path());
    report.update(table.summary());
    if (options.report_zones) report["zones"] = as_report(table.table());
  }
  if (wanted) staging->commit();
  return report;
}

}  // namespace cropmap::pipeline
