#include "pipeline/map_job.h"

#include <oneapi/tbb/parallel_invoke.h>

#include <array>

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/csv.h"
#include "io/field_writer.h"
#include "io/ground.h"
#include "io/map_rasters.h"
#include "io/qgis_style.h"
#include "io/staging.h"
#include "postprocess/field_tracer.h"
#include "tiling/row_assembler.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kClasses = "classes.tif";
constexpr const char* kClassStyle = "classes.qml";
constexpr const char* kConfidence = "confidence.tif";
constexpr const char* kFields = "fields.gpkg";
constexpr const char* kAreas = "areas.csv";

std::vector<std::string> files_for(const std::vector<std::string>& only) {
  std::vector<std::string> all{kClasses, kClassStyle, kConfidence, kFields, kAreas};
  const auto product = [](const std::string& file) { return fs::path(file).stem().string(); };
  for (const std::string& name : only) {
    if (std::ranges::count(all, name, product) == 0) {
      throw InputError("--only takes classes, confidence, fields and areas, not '{}'.", name);
    }
  }
  std::erase_if(all,
                [&](const std::string& file) { return !only.empty() && std::ranges::count(only, product(file)) == 0; });
  return all;
}

class ClassAreas {
 public:
  void add(std::span<const postprocess::Run> runs) {
    for (const postprocess::Run& run : runs) {
      pixels_.at(run.value) += run.end - run.begin;
      square_metres_.at(run.value) += run.square_metres;
    }
  }

  /// Without a CRS there are no hectares, and shares are of pixels.
  Report report(const Legend& legend, bool in_hectares) const {
    const auto amount = [&](int value) {
      return in_hectares ? square_metres_.at(value) : static_cast<double>(pixels_.at(value));
    };
    double total = 0;
    for (const MapClass& entry : legend) total += amount(entry.value);
    Report rows = Report::array();
    for (const MapClass& entry : legend) {
      rows.push_back({{"class_value", entry.value},
                      {"class_name", entry.name},
                      {"pixels", pixels_.at(entry.value)},
                      {"area_ha", in_hectares ? Report(amount(entry.value) / kSquareMetresPerHectare) : Report()},
                      {"share", total > 0 ? amount(entry.value) / total : 0}});
    }
    return rows;
  }

 private:
  std::array<std::int64_t, kNoClass + 1> pixels_{};
  std::array<double, kNoClass + 1> square_metres_{};
};

void write_areas(const fs::path& path, const Report& areas) {
  std::vector<std::vector<std::string>> rows{{"class_value", "class_name", "pixels", "area_ha", "share"}};
  const auto decimal = [](const Report& number) {
    return number.is_null() ? "" : std::format("{:.6f}", number.get<double>());
  };
  for (const Report& row : areas) {
    rows.push_back({row["class_value"].dump(), row["class_name"], row["pixels"].dump(), decimal(row["area_ha"]),
                    decimal(row["share"])});
  }
  io::write_csv(path, rows);
}

void warn_of_older_files(const fs::path& folder, const std::vector<std::string>& written, Progress& progress) {
  std::vector<std::string> older = files_for({});
  std::erase_if(older, [&](const std::string& file) {
    return std::ranges::count(written, file) > 0 || !fs::exists(folder / file);
  });
  if (!older.empty()) progress.warn(std::format("{} in {} come from an earlier run.", listed(older), folder));
}

}  // namespace

Report map(const MapOptions& options, Progress& progress) {
  const Stopwatch clock;
  const std::vector<std::string> files = files_for(options.only);
  std::vector<fs::path> inputs = options.scene.named_files();
  inputs.push_back(options.model.path);
  const io::Staging staging(options.output.path, files, options.output.overwrite, inputs);
  const auto if_wanted = [&](const char* file) {
    return std::ranges::count(files, file) > 0 ? std::optional(staging.path(file)) : std::nullopt;
  };

  const Mapper mapper(options.scene, options.model, progress);
  const SourceInfo& scene = mapper.map_info();
  staging.protect(scene.files);
  const Grid& grid = scene.grid;
  const Legend& legend = mapper.legend();
  const PixelAreas pixel_areas = io::ground_areas(grid);
  if (!pixel_areas.known())
    progress.warn(std::format("{} has no CRS, so areas are given in pixels, not hectares.", scene.name));

  io::MapRasterWriter rasters({if_wanted(kClasses), if_wanted(kConfidence)}, scene, legend,
                              options.output.creation_options);
  std::optional<io::FieldWriter> fields;
  if (const auto path = if_wanted(kFields)) fields.emplace(*path, grid, legend);
  std::int64_t field_count = 0;
  postprocess::FieldTracer tracer([&](const Field& field) {
    if (fields) fields->write(field);
    ++field_count;
  });
  ClassAreas areas;
  int row = 0;
  tiling::RowAssembler rows(grid.width, [&](auto classes, auto confidence) {
    const std::vector<postprocess::Run> runs = postprocess::find_runs(row++, classes, confidence, pixel_areas);
    areas.add(runs);
    if (fields) tracer.add_row(runs);
  });

  const std::size_t predicted = mapper.run(
      [&](const ClassBlock& block) {
        rasters.write(block);
        rows.add(block);
      },
      progress);
  tbb::parallel_invoke([&] { rasters.finish(); },
                       [&] {
                         rows.finish();
                         tracer.finish();
                         if (fields) fields->finish();
                       });
  const Report table = areas.report(legend, pixel_areas.known());
  if (const auto path = if_wanted(kAreas)) write_areas(*path, table);
  if (const auto path = if_wanted(kClassStyle)) io::write_file(*path, io::raster_style(legend));
  staging.commit();
  warn_of_older_files(options.output.path, files, progress);

  return {{"output", options.output.path},
          {"files", files},
          {"width", grid.width},
          {"height", grid.height},
          {"crs", io::crs_name(grid.crs)},
          {"simulated", scene.simulated},
          {"steps", scene.steps},
          {"details", mapper.scene().preparation},
          {"device", options.model.device.name()},
          {"overlap", mapper.layout().overlap()},
          {"tiles", mapper.layout().count()},
          {"tiles_predicted", predicted},
          {"polygons", fields ? Report(field_count) : Report()},
          {"areas", table},
          {"seconds", clock.seconds()}};
}

}  // namespace cropmap::pipeline
