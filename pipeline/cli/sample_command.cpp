#include "pipeline/cli/command.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/sample_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  return sample(
      {read_class_raster(arguments), arguments.integer("points", 2, 100'000), arguments.integer("per-class", 2, 10'000),
       static_cast<std::uint64_t>(arguments.integer("seed", 0, 1'000'000).value_or(0)), read_output(arguments)},
      progress);
}

void print(const Report& report, std::ostream& out) {
  for (const Report& stratum : report["strata"])
    out << std::format("  {:<28}{:>8}\n", stratum["class_name"].get<std::string>(), stratum["points"].dump());
  out << std::format(
      "Wrote {} points to {}. Fill in each one's true class in the field 'reference', and give the file to cropmap "
      "stats --reference.\n",
      report["points"].dump(), report["output"].get<std::string>());
}

}  // namespace

Command sample_command() {
  const Options own{"Sample",
                    {{"output,o", "FILE", "a .gpkg, .csv, .geojson, .shp, .fgb or .parquet file"},
                     {"points", "N", "how many in all (default: 500, or 50 for each class)"},
                     {"per-class", "N", "how many each class gets at least (default: up to 50)"},
                     {"seed", "N", "which sample to draw (default: 0)"},
                     legend_option()}};
  return {"sample", "Draw a stratified random sample of a map, to check in the field.",
          "MAP",    "cropmap sample map/classes.tif -o points.gpkg --points 400",
          {own},    run,
          print};
}

}  // namespace cropmap::pipeline::cli
