#include "pipeline/cli/command.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/stats_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  refuse_without(arguments, "reference", {"label-field", "label-layer", "stratified"});
  return stats({.map = read_class_raster(arguments),
                .zones = read_zones(arguments),
                .reference = {arguments.text("reference"),
                              {arguments.text("label-field"), arguments.text("label-layer")},
                              arguments.has("stratified")},
                .in_pixels = arguments.has("pixels"),
                .output = arguments.has("output") ? read_output(arguments) : OutputOptions{},
                .report_zones = arguments.has("json") || !arguments.has("output")},
               progress);
}

void print(const Report& report, std::ostream& out) {
  if (report.contains("areas")) {
    out << (report["simulated"] ? "Areas of a simulated scene:\n" : "Areas:\n");
    print_areas(report["areas"], out);
  }
  if (report.contains("accuracy")) {
    out << std::format("Scores on {} points:\n", report["accuracy"]["points"].dump());
    print_scores(report["accuracy"], out);
    print_confusion(report["accuracy"], out);
  }
  print_zone_summary(report, out);
  if (report.contains("output")) out << std::format("Wrote {}\n", report["output"].get<std::string>());
}

}  // namespace

Command stats_command() {
  const Options own{"Files",
                    {{"output,o", "FILE", "a .csv, or with --zones a .gpkg, .geojson, .shp, .fgb or .parquet file"},
                     legend_option(),
                     confidence_option(),
                     {"pixels", "", "give areas in pixels, not hectares"}}};
  const Options reference{"Corrected areas",
                          {{"reference", "POINTS", "a sample from cropmap sample, filled in; a vector file or a CSV"},
                           {"label-field", "NAME", "the attribute that holds the true class (default: reference)"},
                           {"label-layer", "NAME", "the layer, in a file that has several"},
                           stratified_option()}};
  return {"stats",
          "Give a map's hectares by class and zone, and correct them by a sample.",
          "MAP",
          "cropmap stats map/classes.tif --zones parcels.gpkg --zone-field id --declared crop -o parcels.csv",
          {own, zone_options(), reference},
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
