#include "pipeline/analysis/zone_table.h"

#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/qgis_style.h"
#include "io/vector_writer.h"
#include "pipeline/analysis/class_table.h"
#include "pipeline/analysis/outputs.h"

namespace cropmap::pipeline {
namespace {

constexpr std::size_t kMostClasses = 400;
constexpr int kLeastPoints = 20;

TableCell ratio(double part, double whole) { return whole > 0 ? TableCell(part / whole) : TableCell(); }

}  // namespace

Declarations read_declarations(const io::Zones& zones, const Legend& legend, bool closed, Progress& progress) {
  const std::optional<int> rest = class_listing(legend, "*");
  std::vector<std::string> unlisted;
  const auto value_of = [&](const std::string& label) -> std::optional<int> {
    if (const auto number = parse_number<int>(label_key(label)); number && !closed) return number;
    if (const std::optional<int> index = class_called(legend, label)) return legend[*index].value;
    unlisted.push_back(label);
    return rest ? std::optional(legend[*rest].value) : std::nullopt;
  };
  std::map<std::string, std::optional<int>> values{{"", std::nullopt}};
  Declarations declared;
  for (const io::Zone& zone : zones.list) {
    const auto [entry, is_new] = values.try_emplace(cell_text(zone.attributes[1]));
    if (is_new) entry->second = value_of(entry->first);
    declared.push_back(entry->second);
  }
  if (unlisted.empty()) return declared;
  const std::string& field = zones.columns[1].name;
  if (unlisted.size() + 1 == values.size()) {
    throw InputError(
        "The map's legend has none of the crops in the field '{}': {}. Give --declared another field, or give cropmap "
        "stats "
        "a legend that lists them, with --classes.",
        field, listed(unlisted));
  }
  progress.warn(std::format("The legend does not list these crops of the field '{}', so they {}: {}.", field,
                            rest ? std::format("count as '{}'", legend[*rest].name) : "are not checked",
                            listed(unlisted)));
  return declared;
}

ZoneTable::ZoneTable(io::Zones zones, Declarations declared, const io::ClassRaster& map, PixelAreas areas,
                     const PointChecks* sample, Progress& progress)
    : zones_(std::move(zones)),
      declared_(std::move(declared)),
      areas_(std::move(areas)),
      has_confidence_(map.has_confidence()),
      covers_(postprocess::measure_zones(map, zones_.list, areas_, progress)) {
  std::set<int> values;
  for (const postprocess::ZoneCovers& covers : covers_) {
    for (const auto& [value, cover] : covers) values.insert(value);
  }
  values.erase(kUnobserved);
  if (sample != nullptr && sample->strata) {
    for (const postprocess::Check& check : sample->checks) values.insert(check.reference);
    estimate(*sample, progress);
  }
  if (values.size() > kMostClasses) {
    throw InputError("{} has {} classes in the zones, and a table has columns for at most {}.", map.info().name,
                     values.size(), kMostClasses);
  }
  legend_ = legend_with(map, {values.begin(), values.end()});
}

ZoneTable::ZoneTable(io::Zones zones, Declarations declared, std::vector<postprocess::ZoneCovers> covers, Legend legend,
                     PixelAreas areas)
    : zones_(std::move(zones)),
      declared_(std::move(declared)),
      areas_(std::move(areas)),
      has_confidence_(true),
      covers_(std::move(covers)),
      legend_(std::move(legend)) {
  std::ranges::sort(legend_, {}, &MapClass::value);
}

void ZoneTable::estimate(const PointChecks& sample, Progress& progress) {
  std::size_t without = 0;
  for (std::size_t zone = 0; zone < zones_.list.size(); ++zone) {
    std::vector<postprocess::Check> within;
    for (std::size_t i = 0; i < sample.checks.size(); ++i) {
      if (postprocess::contains(zones_.list[zone], sample.places[i])) within.push_back(sample.checks[i]);
    }
    postprocess::ClassCovers strata(covers_[zone].begin(), covers_[zone].end());
    strata.erase(kUnobserved);
    postprocess::AreaEstimate own;
    if (within.size() >= kLeastPoints) own = postprocess::estimate_areas(strata, within);
    if (!own.overall_accuracy.margin) own = {};
    without += own.classes.empty() ? 1 : 0;
    estimates_.emplace_back(std::ssize(within), std::move(own));
  }
  if (without == 0) return;
  progress.warn(
      std::format("{} of the {} zones have no corrected areas. A zone needs {} sample points, and two in each class "
                  "that covers much of it.",
                  without, zones_.list.size(), kLeastPoints));
}

ZoneTable::Totals ZoneTable::totals_of(std::size_t zone) const {
  Totals totals;
  for (const auto& [value, cover] : covers_[zone]) {
    totals.whole += cover.area;
    if (value == kUnobserved) continue;
    totals.mapped += cover;
    if (cover.area > totals.majority_area || (cover.area == totals.majority_area && value < totals.majority)) {
      totals.majority = value;
      totals.majority_area = cover.area;
    }
  }
  totals.whole = std::max(totals.whole, zones_.list[zone].whole_area.value_or(0));
  return totals;
}

std::optional<bool> ZoneTable::differs(std::size_t zone, const Totals& totals) const {
  // A corner that shows between clouds is no ground for doubting a farmer.
  if (!declared_[zone] || !totals.majority || 2 * totals.mapped.area < totals.whole) return std::nullopt;
  return declared_[zone] != totals.majority;
}

Table ZoneTable::table_with(std::size_t own_columns) const {
  using enum Column::Type;
  const char* unit = unit_of(areas_);
  std::vector<Column> added{{std::format("area_{}", unit)},
                            {std::format("mapped_{}", unit)},
                            {std::format("unobserved_{}", unit)},
                            {"observed_fraction"},
                            {"majority_value", integer},
                            {"majority_class", text},
                            {"majority_share"},
                            {"confidence"}};
  if (!declared_.empty()) added.push_back({"differs", integer});
  if (!estimates_.empty()) added.push_back({"points", integer});
  for (const MapClass& entry : legend_) {
    add_column(added, {std::format("{}_{}", entry.name, unit)});
    add_column(added, {entry.name + "_share"});
    if (estimates_.empty()) continue;
    add_column(added, {std::format("{}_estimated_{}", entry.name, unit)});
    add_column(added, {std::format("{}_ci95_{}", entry.name, unit)});
  }
  // Where names clash, the documented ones stay as they are.
  std::vector<Column> columns = added;
  for (std::size_t i = 0; i < own_columns; ++i) add_column(columns, zones_.columns[i]);
  std::ranges::rotate(columns, columns.begin() + std::ssize(added));
  return {columns, zones_.list.size(), [this, own_columns](std::size_t zone) { return row(zone, own_columns); }};
}

TableRow ZoneTable::row(std::size_t zone, std::size_t own_columns) const {
  const Totals totals = totals_of(zone);
  const double mapped = totals.mapped.area;
  TableRow cells = zones_.list[zone].attributes;
  cells.resize(own_columns);
  const auto majority = std::ranges::find(legend_, totals.majority, &MapClass::value);
  cells.insert(cells.end(),
               {areas_.for_people(totals.whole), areas_.for_people(mapped), areas_.for_people(totals.whole - mapped),
                ratio(mapped, totals.whole), or_empty(totals.majority),
                totals.majority ? TableCell(majority->name) : TableCell(), ratio(totals.majority_area, mapped),
                has_confidence_ ? ratio(totals.mapped.confidence_sum, totals.mapped.pixels) : TableCell()});
  if (!declared_.empty()) cells.push_back(or_empty<std::int64_t>(differs(zone, totals)));
  if (!estimates_.empty()) cells.emplace_back(estimates_[zone].first);
  for (const MapClass& entry : legend_) {
    const auto own = std::ranges::find(covers_[zone], entry.value, &postprocess::ZoneCovers::value_type::first);
    const double area = own != covers_[zone].end() ? own->second.area : 0;
    cells.emplace_back(areas_.for_people(area));
    cells.push_back(ratio(area, mapped));
    if (!estimates_.empty()) append_estimate(estimates_[zone].second, entry.value, areas_, cells);
  }
  return cells;
}

void ZoneTable::write(const std::filesystem::path& path) const {
  if (is_csv(path)) {
    io::write_csv(path, table());
    return;
  }
  const Table joined = table_with(zones_.columns.size());
  io::VectorWriter writer(path, {"zones", zones_.crs, io::VectorLayer::Shape::multipolygon, joined.columns});
  for (std::size_t zone = 0; zone < joined.size; ++zone) writer.write(joined.row(zone), zones_.list[zone].wkb);
  const auto majority = std::ranges::find(joined.columns, "majority_value", &Column::name) - joined.columns.begin();
  writer.finish(io::polygon_style(legend_, writer.column_name(static_cast<int>(majority)), "unobserved"));
}

Report ZoneTable::summary() const {
  Report report{{"zone_count", zones_.list.size()}};
  if (declared_.empty()) return report;
  std::size_t differing = 0;
  for (std::size_t zone = 0; zone < zones_.list.size(); ++zone)
    differing += differs(zone, totals_of(zone)) == true ? 1 : 0;
  report["zones_differing"] = differing;
  return report;
}

}  // namespace cropmap::pipeline
