#include "pipeline/cli/command.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/evaluate_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  const ReferenceOptions reference = read_reference(arguments);
  if (arguments.has("model")) return evaluate_model(read_scene(arguments), read_model(arguments), reference, progress);
  return evaluate_map(arguments.operands().front(), arguments.text("confidence"), reference,
                      arguments.has("stratified"), progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Scores on {} labelled {}{}:\n", report["pixels"].dump(),
                     report.contains("points") ? "points" : "pixels",
                     report["simulated"] ? " of a simulated scene" : "");
  print_scores(report, out);
  print_confusion(report, out);
}

}  // namespace

Command evaluate_command() {
  return {
      "evaluate",
      "Score a class map, or a model on a scene, against labels.",
      "MAP_OR_SCENE",
      "cropmap evaluate map/classes.tif --labels parcels.gpkg --classes classes.csv",
      with_scene_options(
          {label_options(), {"Of a map", {confidence_option(), stratified_option()}}, model_options(), onnx_options()}),
      run,
      print};
}

}  // namespace cropmap::pipeline::cli
