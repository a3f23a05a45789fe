#include "core/text.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/photos/predict_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  constexpr double kUnsureBelow = 0.7;
  if (arguments.operands().empty()) throw InputError("Give at least one photo or folder. See --help for the usage.");
  return predict({.paths = arguments.operands(),
                  .model = read_model(arguments),
                  .output = read_output(arguments),
                  .explain = arguments.has("explain"),
                  .unsure_below = arguments.number("unsure", 0, 1).value_or(kUnsureBelow),
                  .size = arguments.integer("size", 64, inference::Contract::kLargestPhotoSize),
                  .healthy = arguments.text("healthy")},
                 progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Read {} photos in {}.\n", report["photos"].dump(), duration_text(report["seconds"]));
  for (const Report& entry : report["classes"])
    out << std::format("  {:<28}{:>8}\n", entry["class_name"].get<std::string>(), entry["photos"].dump());
  if (report.value("unsure", 0) > 0) out << std::format("The model is unsure of {}.\n", report["unsure"].dump());
  if (!report["skipped"].empty())
    out << std::format("{} files could not be read; predictions.csv gives the reasons.\n", report["skipped"].size());
  out << std::format("Wrote {} to {}\n", listed(report["files"]), report["output"].get<std::string>());
}

}  // namespace

Command predict_command() {
  return {"predict",
          "Diagnose photos: a class or a disease mask for each, a gallery, and points for QGIS.",
          "PHOTO_OR_DIR...",
          "cropmap predict field-photos --model leaves.safetensors --explain -o diagnosis",
          {{"Input and output",
            {{"model", "FILE", "a model that was trained on photos, or its .onnx export"},
             {"output,o", "DIR", "the folder to write to"}}},
           {"With a classifier",
            {{"explain", "", "add Grad-CAM overlays, which show what each answer rests on"},
             {"unsure", "P", "flag the answers under this probability (default: 0.7)"}}},
           {"With a model that draws masks",
            {{"size", "N", "shrink photos until no side is longer (default: as in training)"},
             {"healthy", "CLASS", "the class of healthy leaf (default: the one whose name says so)"}}}},
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
