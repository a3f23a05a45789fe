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
#include "pipeline/map_files.h"
#include "pipeline/map_products.h"
#include "pipeline/report/facts.h"
#include "pipeline/report/page.h"
#include "pipeline/report/stac_item.h"
#include "pipeline/warning_log.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

void warn_of_older_files(const fs::path& folder, const std::vector<std::string>& written, Progress& progress) {
  std::vector<std::string> older = files_for({}, true);
  std::erase_if(older, [&](const std::string& file) {
    return std::ranges::count(written, file) > 0 || !fs::exists(folder / file);
  });
  if (!older.empty()) progress.warn(std::format("{} in {} come from an earlier run.", listed(older), folder));
}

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
          {"model", model_facts(options.model.file.path, contract)},
          {"steps", mapper.map_info().steps},
          {"details", mapper.scene().preparation},
          {"settings",
           {{"device", options.model.device.name()},
            {"precision", to_string(mapper.precision())},
            {"tta", options.model.over_symmetries},
            {"tile", options.model.tile_size.value_or(contract.tile_size)},
            {"overlap", mapper.layout().overlap()}}}};
}

/// Differs whenever the network would answer otherwise, given the same input files.
std::string answer_tag(const Mapper& mapper, Report facts) {
  facts.erase("inputs");
  facts["model"].erase("path");
  facts["settings"]["device"] = facts["settings"]["device"] == "cpu";
  facts["details"].erase("quality");
  const Grid& grid = mapper.map_info().grid;
  return io::sha256_of_text(as_text({facts, grid.width, grid.height, grid.transform.terms}));
}

std::unique_ptr<NetworkMemory> memory_for(const PartOfBatch& batch, const std::string& tag, Preview* preview) {
  if (tag == batch.earlier_tag) return finished_answer(batch.earlier / kUnsieved, batch.earlier / kConfidence);
  return checkpoint_in(batch.checkpoint, tag, batch.checkpoint_seconds, preview);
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
  std::vector<std::string> files = files_for(options.only, with_zones);
  if (options.batch) files.emplace_back(kUnsieved);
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
  MapProducts products({if_wanted(kClasses, with_zones),
                        if_wanted(kConfidence, with_zones),
                        if_wanted(kUnsieved),
                        {scene.grid, legend, scene.simulated, run, options.output.creation_options},
                        if_wanted(kFields),
                        if_wanted(kPage) ? mapper.statistics() : std::vector<BandStatistics>(),
                        mapper.scene().clip.has_value()},
                       scene, mapper.frame(cleanup.reach), legend, areas, cleanup);
  const std::string tag = options.batch ? answer_tag(mapper, facts) : "";
  const auto memory = options.batch ? memory_for(*options.batch, tag, products.preview()) : nullptr;
  end_stage("opening");

  const std::size_t predicted =
      mapper.run([&](const ClassBlock& block) { products.add(block); }, progress,
                 {cleanup.reach, [&](const Block& block) { products.add_imagery(block); }, false, memory.get()});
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
  if (mapper.contract().task == inference::Task::patches) report["patches"] = mapper.patches();
  if (with_zones) {
    const ZoneTable by_zone(std::move(zones), std::move(declarations), io::ClassRaster({staging.path(kClasses)}), areas,
                            nullptr, progress);
    for (const char* file : {kZoneTable, kZoneShapes}) by_zone.write(staging.path(file));
    report.update(by_zone.summary());
    end_stage("zones");
  }

  facts["settings"].update(cleanup.settings);
  facts.update(area_facts(legend, products.census().classes(), products.census().unobserved(),
                          products.low_confidence_pixels(), areas));
  facts["map_id"] = products.census().fingerprint();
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
  if (options.batch)
    options.batch->tell({scene.grid, products.outline(), tag, std::min(memory->tiles(), mapper.layout().count())});
  report["seconds"] = clock.seconds();
  return report;
}

}  // namespace cropmap::pipeline
