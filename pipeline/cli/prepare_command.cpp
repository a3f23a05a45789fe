#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/prepare_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  return prepare(read_scene(arguments), read_output(arguments), progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Wrote {}: {} x {} pixels, {} bands of {} with scale {:g}, in {}.\n",
                     report["output"].get<std::string>(), report["width"].get<int>(), report["height"].get<int>(),
                     report["bands"].get<int>(), report["type"].get<std::string>(), report["scale"].get<double>(),
                     duration_text(report["seconds"]));
}

}  // namespace

Command prepare_command() {
  return {"prepare",
          "Write a scene as an analysis-ready GeoTIFF.",
          "SCENE",
          "cropmap prepare GF2_PMS1_E116.8_N37.5_20210420_L1A0005600001.tar.gz --dem dem.tif -o image.tif",
          with_scene_options({{"Output", {{"output,o", "FILE", "the GeoTIFF to write"}}}}),
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
