#include "pipeline/cli/command.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/evaluate_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  const ReferenceOptions reference = read_reference(arguments);
  if (arguments.has("model")) return evaluate_model(read_scene(arguments), read_model(arguments), reference, progress);
  return evaluate_map(arguments.operands().front(), reference, progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Scores on {} labelled pixels{}:\n", report["pixels"].dump(),
                     report["simulated"] ? " of a simulated scene" : "");
  print_scores(report, out);
}

}  // namespace

void print_scores(const Report& scores, std::ostream& out) {
  const auto score = [](const Report& value) {
    return value.is_null() ? "-" : std::format("{:.3f}", value.get<double>());
  };
  static constexpr std::string_view kRow = "  {:<28}{:>10}{:>10}{:>10}\n";
  out << std::format(kRow, "class", "precision", "recall", "IoU");
  for (const Report& row : scores["classes"]) {
    out << std::format(kRow, row["class_name"].get<std::string>(), score(row["precision"]), score(row["recall"]),
                       score(row["iou"]));
  }
  out << std::format("  Overall accuracy {}, mean IoU {}\n", score(scores["overall_accuracy"]),
                     score(scores["mean_iou"]));
}

Command evaluate_command() {
  return {"evaluate",
          "Score a class map, or a model on a scene, against labels.",
          "MAP_OR_SCENE",
          "cropmap evaluate map/classes.tif --labels parcels.gpkg --classes classes.csv",
          with_scene_options({label_options(), model_options()}),
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
