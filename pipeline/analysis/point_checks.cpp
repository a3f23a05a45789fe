#include "pipeline/analysis/point_checks.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "pipeline/scores.h"

namespace cropmap::pipeline {
namespace {

/// A reference is one of the map's own classes, and a slip there must not pass for "everything else".
std::optional<int> value_of(const std::string& label, const Legend& legend, bool closed, bool is_reference) {
  const std::string key = label_key(label);
  const auto number = parse_number<int>(key);
  if (!closed && number) return number;
  const auto by_name = std::ranges::find(legend, key, [](const MapClass& entry) { return label_key(entry.name); });
  const bool is_value = std::ranges::count(legend, number, &MapClass::value) > 0;
  if (is_reference && by_name != legend.end()) return by_name->value;
  if (is_reference && is_value) return number;
  std::optional<int> index = class_called(legend, label);
  if (!index && !is_reference) index = class_listing(legend, "*");
  if (index) return legend[*index].value;
  return is_value ? number : std::nullopt;
}

void warn_of(std::size_t count, const char* kind, const std::string& path, Progress& progress) {
  if (count > 0) progress.warn(std::format("Points of {} that {}, and are left out: {}.", path, kind, count));
}

/// The map's class areas if the points are a sample of it. Points that have been added to one are removed.
std::optional<postprocess::ClassCovers> find_design(const PointOptions& options, std::vector<ReferencePoint>& points,
                                                    const std::string& map_name, Census& census, Progress& progress) {
  const bool recorded = std::ranges::any_of(points, [](const auto& point) { return !point.found.map_id.empty(); });
  if (!recorded && options.stratified) return census.get().classes();
  if (!recorded) {
    progress.warn(
        std::format("{} records no sampling design, so its scores hold for these points only, and areas get no "
                    "correction or interval. "
                    "Draw points with cropmap sample, or add --stratified if they are a random sample of this map.",
                    options.path));
    return std::nullopt;
  }
  const auto is_foreign = [id = census.get().fingerprint()](const auto& point) { return point.found.map_id != id; };
  if (std::ranges::all_of(points, is_foreign)) {
    progress.warn(
        std::format("{} was drawn from another map than {}, so its scores hold for these points only, and areas get no "
                    "correction or "
                    "interval. Use the map that it was drawn from, or draw a new sample.",
                    options.path, map_name));
    return std::nullopt;
  }
  warn_of(std::erase_if(points, is_foreign), "were not drawn with the sample", options.path, progress);
  std::set<std::pair<int, int>> seen;
  for (const auto& [found, pixel, reference] : points) {
    if (seen.emplace(pixel.x, pixel.y).second) continue;
    throw InputError("{} has two sample points on the pixel in column {}, row {}. Remove the copy.", options.path,
                     pixel.x, pixel.y);
  }
  return census.get().classes();
}

}  // namespace

ReferencePoints read_reference_points(const PointOptions& options, const SourceInfo& map, const Legend& legend,
                                      bool closed, Progress& progress) {
  const io::Points points = io::read_points(options.path, map, options.labels, legend, progress);
  ReferencePoints usable{{}, points.files};
  std::size_t blank = 0;
  for (std::size_t number = 0; const io::LabelledPoint& point : points.list) {
    ++number;
    blank += point.label.empty() ? 1 : 0;
    const auto [x, y] = point.pixel;
    if (point.label.empty() || !point.pixel.finite() || x < 0 || y < 0 || x >= map.grid.width || y >= map.grid.height)
      continue;
    const std::optional<int> value =
        value_of(point.label, legend, closed, points.are_references || !point.map_id.empty());
    if (!value) {
      std::vector<std::string> names(legend.size());
      std::ranges::transform(legend, names.begin(), &MapClass::name);
      throw InputError("Point {} of {} is labelled '{}', which is no class of {}. Use {}, or give --classes.", number,
                       options.path, point.label, map.name,
                       names.empty() ? "its pixel values" : "one of " + listed(names));
    }
    usable.list.push_back({point, {static_cast<int>(x), static_cast<int>(y)}, *value});
  }
  if (blank == points.list.size())
    throw InputError("No point of {} has its class filled in. In a sample, it goes in the field '{}'.", options.path,
                     io::kReferenceField);
  if (usable.list.empty()) io::refuse_as_elsewhere("points", options.path, map);
  warn_of(blank, "have no class filled in", options.path, progress);
  warn_of(points.list.size() - blank - usable.list.size(), "lie off the map", options.path, progress);
  return usable;
}

PointChecks check_points(const PointOptions& options, const io::ClassRaster& map, Census& census, Progress& progress) {
  auto [points, files] =
      read_reference_points(options, map.info(), map.named_classes(), !map.legend().empty(), progress);
  PointChecks checked{{}, {}, {}, find_design(options, points, map.info().name, census, progress), files};
  std::ranges::stable_sort(points, {}, [](const ReferencePoint& point) { return point.pixel.y; });
  std::size_t unobserved = 0;
  std::size_t moved = 0;
  for (const auto& [found, pixel, reference] : points) {
    const Run run = map.read({pixel.x, pixel.y, 1, 1}).rows[0][0];
    if (run.value == kUnobserved) {
      ++unobserved;
    } else if (checked.strata && parse_number<int>(label_key(found.stratum)).value_or(run.value) != run.value &&
               !found.map_id.empty()) {
      ++moved;
    } else {
      checked.places.push_back(found.pixel);
      checked.checks.push_back({run.value, reference});
      checked.confidences.push_back(static_cast<int>(run.confidence_sum));
    }
  }
  if (checked.checks.empty()) io::refuse_as_elsewhere("points", options.path, map.info());
  warn_of(unobserved, "lie on unobserved ground", options.path, progress);
  warn_of(moved, "have been moved out of the class that they were drawn from", options.path, progress);
  return checked;
}

Legend legend_with(const io::ClassRaster& map, const std::vector<int>& values) {
  std::set<int> all(values.begin(), values.end());
  for (const MapClass& entry : map.legend()) all.insert(entry.value);
  Legend legend;
  for (const int value : all) legend.push_back(map.describe(value));
  return legend;
}

Report report_point_scores(const PointChecks& points, const io::ClassRaster& map) {
  std::vector<int> values;
  std::map<int, double> counts;
  for (const auto& [mapped, reference] : points.checks) {
    values.insert(values.end(), {mapped, reference});
    ++counts[mapped];
  }
  const Legend legend = legend_with(map, values);
  if (legend.size() > kNoClass) throw InputError("The points fall in over 255 classes, which is too many to score.");
  const auto index_of = [&](int value) {
    return static_cast<int>(std::ranges::find(legend, value, &MapClass::value) - legend.begin());
  };
  postprocess::ConfusionMatrix matrix(static_cast<int>(legend.size()));
  postprocess::AveragePrecision ranking(matrix.classes());
  for (auto confidence = points.confidences.begin(); const auto& [mapped, reference] : points.checks) {
    const double weight = points.strata ? points.strata->at(mapped).area / counts[mapped] : 1;
    matrix.add(index_of(reference), index_of(mapped), weight);
    ranking.add_winner(index_of(reference), index_of(mapped), *confidence++ / 100.0, weight);
  }
  Report scores = report_scores(matrix, legend, map.has_confidence() ? &ranking : nullptr);
  scores["points"] = points.checks.size();
  scores["design"] = points.strata ? Report("stratified random") : Report();
  return scores;
}

}  // namespace cropmap::pipeline
