#include <ranges>

#include "pipeline/cli/command.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/evaluate_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  refuse_without(arguments, "model", {"robustness", "parcels", "output"});
  if (arguments.operands().empty() ||
      (!arguments.has("model") && std::max(arguments.operands().size(), arguments.all("labels").size()) > 1))
    throw InputError("The usage is one map with one file of labels, or scenes with --model. See --help.");
  const ReferenceOptions reference = read_reference(arguments);
  if (arguments.has("model"))
    return evaluate_model(
        {arguments.operands(), arguments.all("labels"), read_scene(arguments), reference, read_model(arguments),
         arguments.has("robustness"), arguments.has("output") ? std::optional(read_output(arguments)) : std::nullopt},
        progress);
  arguments.required("labels");
  return evaluate_map(arguments.operands().front(), arguments.text("confidence"), reference,
                      arguments.has("stratified"), progress);
}

void print_mistakes(const Report& report, std::ostream& out) {
  constexpr std::size_t kShown = 5;
  out << std::format("\nIts probabilities are off by {:.3f} on average.\n", report["calibration_error"].get<double>());
  for (const Report& mistake : report["worst_mistakes"].get_ref<const Report::array_t&>() | std::views::take(kShown)) {
    out << std::format("  {} is taken for {}, at {:.0f}%\n", mistake["file"].get<std::string>(),
                       mistake["class"].get<std::string>(), 100 * mistake["probability"].get<double>());
  }
  out << (report.contains("report") ? std::format("Wrote {}\n", report["report"].get<std::string>())
                                    : "With -o DIR, a page shows the worst mistakes and a plot of the features.\n");
}

void print(const Report& report, std::ostream& out) {
  const char* units = report.contains("points") ? "points" : "pixels";
  out << std::format("Scores on {} labelled {}{}:\n", report["pixels"].dump(),
                     report.contains("photos") ? "photos" : units, report["simulated"] ? " of a simulated scene" : "");
  print_scores(report, out);
  print_confusion(report, out);
  if (report.contains("photos")) print_mistakes(report, out);
  if (!report.contains("robustness")) return;
  out << std::format("\n  {:<12}{:<22}{:>9}{:>10}{:>8}\n", "corruption", "", "accuracy", "mean IoU", "lost");
  for (const Report& row : report["robustness"]) {
    out << std::format("  {:<12}{:<22}{:>9.3f}{:>10.3f}{:>8.3f}\n", row["corruption"].get<std::string>(),
                       row["strength"].get<std::string>(), row["overall_accuracy"].get<double>(),
                       row["mean_iou"].get<double>(), row["mean_iou_lost"].get<double>());
  }
}

}  // namespace

Command evaluate_command() {
  return {
      "evaluate",
      "Score a class map, or a model on scenes or photos, against labels.",
      "MAP_OR_DATA...",
      "cropmap evaluate map/classes.tif --labels parcels.gpkg --classes classes.csv",
      with_scene_options(
          {label_options(),
           {"Of a map", {confidence_option(), stratified_option()}},
           {"Of a model",
            {{"robustness", "", "also score under noise, blur, sharpening, colour shifts and distortion"},
             parcels_option(),
             {"output,o", "DIR", "for a classifier of photos: write a page with the worst mistakes and a t-SNE plot"}}},
           model_options(),
           onnx_options()}),
      run,
      print};
}

}  // namespace cropmap::pipeline::cli
