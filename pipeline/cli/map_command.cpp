#include "core/text.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/map_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) { return map(read_map(arguments), progress); }

void print(const Report& report, std::ostream& out) {
  out << std::format("Mapped {} x {} pixels{} in {}.\n", report["width"].get<int>(), report["height"].get<int>(),
                     report["simulated"] ? " of a simulated scene" : "", duration_text(report["seconds"]));
  print_areas(report["areas"], out);
  print_zone_summary(report, out);
  out << std::format("Wrote {} to {}\n", listed(report["files"]), report["output"].get<std::string>());
}

}  // namespace

Command map_command() {
  const Options own{"Output", {{"output,o", "DIR", "the folder to write to"}, only_option(), parcels_option()}};
  return {
      "map",
      "Make a crop map of a scene: rasters, polygons, hectares and a report.",
      "SCENE",
      "cropmap map GF2_PMS1_E116.8_N37.5_20210420_L1A0005600001.tar.gz --dem dem.tif --model wheat.safetensors -o map",
      with_scene_options({own, model_options(), onnx_options(), cleanup_options(), zone_options()}),
      run,
      print};
}

}  // namespace cropmap::pipeline::cli
