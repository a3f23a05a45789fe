#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/vectorize_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  return vectorize(read_class_raster(arguments), read_cleanup(arguments), read_output(arguments), progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Wrote {} polygons with {} vertices to {} in {} (--min-area {:.4g} --simplify {:.3g}).\n",
                     report["polygons"].dump(), report["vertices"].dump(), report["output"].get<std::string>(),
                     duration_text(report["seconds"]), report["min_area_m2"].get<double>(),
                     report["simplify_m"].get<double>());
}

}  // namespace

Command vectorize_command() {
  const Options own{
      "Files",
      {{"output,o", "FILE", "a .gpkg, .geojson, .shp, .fgb or .parquet file"}, legend_option(), confidence_option()}};
  return {"vectorize",
          "Turn a class raster into clean polygons.",
          "MAP",
          "cropmap vectorize map/classes.tif -o fields.gpkg --min-area 200 --simplify 2",
          {own, cleanup_options()},
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
