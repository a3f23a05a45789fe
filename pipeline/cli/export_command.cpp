#include <format>

#include "pipeline/cli/command.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/export_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& /*progress*/) {
  return export_model({arguments.operands().front(), arguments.integer("tile", 8, tiling::TileLayout::kLargestTile),
                       arguments.positive("scale"), read_output(arguments)});
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Wrote {}\n", report["output"].get<std::string>());
  if (const double scale = report["scale"]; scale != 1) {
    out << std::format("Its Deepness keys suit rasters that store the model's values times {:g}.\n", 1 / scale);
  }
}

}  // namespace

Command export_command() {
  const Options own{
      "Output",
      {{"output,o", "FILE", "the .onnx file to write"},
       {"tile", "N", "fix the side of a tile, as Deepness needs (default: any size)"},
       {"scale", "FACTOR", "for Deepness: from stored numbers to the model's values (default: as prepare writes)"}}};
  return {"export", "Write a model as ONNX, for ONNX Runtime and QGIS's Deepness.",
          "MODEL",  "cropmap export crops.safetensors -o crops.onnx",
          {own},    run,
          print};
}

}  // namespace cropmap::pipeline::cli
