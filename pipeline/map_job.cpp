#include "pipeline/map_job.h"

#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/csv.h"
#include "io/digest.h"
#include "io/qgis_style.h"
#include "pipeline/analysis/class_table.h"
#include "pipeline/analysis/outputs.h"
#include "pipeline/analysis/zone_table.h"
#include "pipeline/map_products.h"
#include "pipeline/report/page.h"
#include "pipeline/report/stac_item.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kClasses = "classes.tif";
constexpr const char* kClassStyle = "classes.qml";
constexpr const char* kConfidence = "confidence.tif";
constexpr const char* kFields = "fields.gpkg";
constexpr const char* kAreas = "areas.csv";
constexpr const char* kZoneTable = "zones.csv";
constexpr const char* kZoneShapes = "zones.gpkg";
constexpr const char* kPage = "report.html";
constexpr const char* kItem = "item.json";

std::vector<std::string> files_for(const std::vector<std::string>& only, bool with_zones) {
  std::vector<std::string> all{kClasses,   kClassStyle, kConfidence, kFields, kAreas,
                               kZoneTable, kZoneShapes, kPage,       kItem};
  const auto product = [](const std::string& file) { return fs::path(file).stem().string(); };
  for (const std::string& name : only) {
    if (name == "zones" && !with_zones) throw InputError("--only zones needs --zones.");
    if (std::ranges::count(all, name, product) == 0)
      throw InputError("--only takes classes, confidence, fields, areas, zones, report and item, not '{}'.", name);
  }
  std::erase_if(all, [&](const std::string& file) {
    return product(file) == "zones" ? !with_zones : !only.empty() && std::ranges::count(only, product(file)) == 0;
  });
  return all;
}

void warn_of_older_files(const fs::path& folder, const std::vector<std::string>& written, Progress& progress) {
  std::vector<std::string> older = files_for({}, true);
  std::erase_if(older, [&](const std::string& file) {
    return std::ranges::count(written, file) > 0 || !fs::exists(folder / file);
  });
  if (!older.empty()) progress.warn(std::format("{} in {} come from an earlier run.", listed(older), folder));
}

class WarningLog final : public Progress {
 public:
  explicit WarningLog(Progress& user) : user_(user) {}

  void note(const std::string& message) override { user_.note(message); }
  void advance(const std::string& task, double fraction) override { user_.advance(task, fraction); }
  void warn(const std::string& message) override {
    if (std::ranges::count(warnings, message) == 0) warnings.push_back(message);
    user_.warn(message);
  }

  std::vector<std::string> warnings;

 private:
  Progress& user_;
};

/// What decides the network's answer.
Report origin_of(const MapOptions& options, const Mapper& mapper) {
  Report inputs = Report::array();
  std::vector<fs::path> files = options.scene.named_files();
  // Those that it has unpacked are gone afterwards.
  std::ranges::copy_if(mapper.map_info().files, std::back_inserter(files), [](const fs::path& file) {
    return file.native().find("/.cropmap-scratch-") == std::string::npos;
  });
  for (std::set<fs::path> seen; const fs::path& file : files) {
    std::error_code unknown;
    const std::uintmax_t bytes = fs::file_size(file, unknown);
    if (seen.insert(file).second) inputs.push_back({{"path", file}, {"bytes", unknown ? Report() : Report(bytes)}});
  }
  const inference::Contract& contract = mapper.contract();
  return {{"simulated", mapper.map_info().simulated},
          {"inputs", inputs},
          {"model",
           {{"path", options.model.file.path},
            {"sha256", io::sha256_of_file(options.model.file.path)},
            {"network", contract.network},
            {"revision", contract.revision},
            {"trained_on_simulated_scenes", contract.simulated},
            {"validation_mean_iou",
             contract.foreign || contract.validated_on_teacher ? Report() : Report(contract.validation_mean_iou)},
            {"contract", inference::to_json(contract)}}},
          {"steps", mapper.map_info().steps},
          {"details", mapper.scene().preparation},
          {"settings",
           {{"device", options.model.device.name()},
            {"precision", to_string(mapper.precision())},
            {"tta", options.model.over_symmetries},
            {"tile", options.model.tile_size.value_or(contract.tile_size)},
            {"overlap", mapper.layout().overlap()}}}};
}

Report results_of(const MapProducts& products, const Table& table, const PixelAreas& areas) {
  const postprocess::ClassCovers covers = products.census().classes();
  Report rows = as_report(table);
  for (Report& row : rows) {
    const auto found = covers.find(row["class_value"]);
    row["confidence"] = found == covers.end() ? Report() : Report(found->second.confidence_sum / found->second.pixels);
  }
  Report totals;
  for (const auto& [name, cover] :
       {std::pair("mapped", total_of(covers)), std::pair("unobserved", products.census().unobserved())}) {
    totals[std::format("{}_ha", name)] = areas.known() ? Report(areas.for_people(cover.area)) : Report();
    totals[std::format("{}_pixels", name)] = static_cast<std::int64_t>(cover.pixels);
  }
  totals["low_confidence_pixels"] = products.low_confidence_pixels();
  return {{"areas", rows}, {"totals", totals}, {"map_id", products.census().fingerprint()}};
}

std::string as_text(const Report& report) {
  return report.dump(2, ' ', false, Report::error_handler_t::replace) + '\n';
}

}  // namespace

Report map(const MapOptions& options, Progress& user) {
  WarningLog progress(user);
  const Stopwatch clock;
  Report seconds;
  auto end_stage = [&, began = 0.0](const char* name) mutable {
    seconds[name] = clock.seconds() - began;
    began = clock.seconds();
  };
  const bool with_zones = !options.zones.path.empty();
  const std::vector<std::string> files = files_for(options.only, with_zones);
  std::vector<fs::path> inputs = options.scene.named_files();
  std::ranges::copy(options.model.file.files(), std::back_inserter(inputs));
  inputs.emplace_back(options.zones.path);
  const io::Staging staging(options.output.path, files, options.output.overwrite, inputs);
  // Zones are measured on the rasters, which are thrown away if they are not wanted.
  const auto if_wanted = [&](const char* file, bool needed = false) {
    return needed || std::ranges::count(files, file) > 0 ? std::optional(staging.path(file)) : std::nullopt;
  };

  const Mapper mapper(options.scene, options.model, progress);
  const SourceInfo& scene = mapper.map_info();
  const Legend& legend = mapper.legend();
  staging.protect(scene.files);
  const PixelAreas areas = measure_pixels(scene, progress);
  io::Zones zones = with_zones ? io::read_zones(options.zones, scene, areas.known(), true, progress) : io::Zones{};
  const bool declared = !options.zones.declared_field.empty();
  Declarations declarations = declared ? read_declarations(zones, legend, true, progress) : Declarations{};
  const Cleanup cleanup(options.cleanup, scene.grid);
  Report facts = origin_of(options, mapper);
  const std::string run = io::sha256_of_text(as_text(facts));
  MapProducts products(
      {{if_wanted(kClasses, with_zones), if_wanted(kConfidence, with_zones), run, options.output.creation_options},
       if_wanted(kFields),
       if_wanted(kPage) ? mapper.statistics() : std::vector<BandStatistics>(),
       mapper.scene().clip.has_value()},
      scene, mapper.frame(cleanup.reach), legend, areas, cleanup);
  end_stage("opening");

  const std::size_t predicted = mapper.run([&](const ClassBlock& block) { products.add(block); }, progress,
                                           {cleanup.reach, [&](const Block& block) { products.add_imagery(block); }});
  end_stage("mapping");
  products.finish();
  const Table table = class_table(legend, products.census().classes(), areas);
  if (const auto path = if_wanted(kAreas)) io::write_csv(*path, table);
  if (const auto path = if_wanted(kClassStyle)) io::write_file(*path, io::raster_style(legend));
  end_stage("finishing");

  Report report{{"output", options.output.path},       {"files", files},
                {"width", scene.grid.width},           {"height", scene.grid.height},
                {"crs", io::crs_name(scene.grid.crs)}, {"tiles", mapper.layout().count()},
                {"tiles_predicted", predicted}};
  if (with_zones) {
    const ZoneTable by_zone(std::move(zones), std::move(declarations), io::ClassRaster({staging.path(kClasses)}), areas,
                            nullptr, progress);
    for (const char* file : {kZoneTable, kZoneShapes}) by_zone.write(staging.path(file));
    report.update(by_zone.summary());
    end_stage("zones");
  }

  facts["settings"].update(cleanup.settings);
  facts.update(results_of(products, table, areas));
  for (const char* name : {"simulated", "steps", "details", "areas", "totals", "map_id"}) report[name] = facts[name];
  facts.update({{"options", options.given}, {"seconds", seconds}, {"warnings", progress.warnings}});
  const Report item = stac_item(scene, legend, files, facts);
  if (const auto path = if_wanted(kItem)) io::write_file(*path, as_text(item));
  if (const auto path = if_wanted(kPage))
    io::write_file(*path, report_page(item, scene.grid, legend, products.pictures()));
  staging.commit();
  warn_of_older_files(options.output.path, files, progress);
  report.update(facts["settings"]);
  report.update(products.polygon_counts());
  report["seconds"] = clock.seconds();
  return report;
}

}  // namespace cropmap::pipeline
