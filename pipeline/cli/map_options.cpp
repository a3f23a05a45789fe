#include "pipeline/cli/map_options.h"

#include "core/error.h"
#include "core/text.h"
#include "pipeline/cli/shared_options.h"

namespace cropmap::pipeline::cli {

Option legend_option() { return {"classes", "CSV", "a legend, in place of the map's own names and colours"}; }

Option confidence_option() {
  return {"confidence", "FILE", "the map's confidence from 0 to 100 (default: the confidence.tif written with it)"};
}

Option stratified_option() {
  return {"stratified", "", "points from elsewhere are a random sample, simple or stratified by this map's classes"};
}

io::ClassRasterOptions read_class_raster(const Arguments& arguments) {
  return {arguments.operands().front(), arguments.text("classes"), arguments.text("confidence")};
}

Options cleanup_options() {
  return {"Polygons",
          {{"min-area", "M2", "merge smaller patches into a neighbour (default: 4 to 32 pixels; none under 0.25 m)"},
           {"simplify", "METRES", "how far a boundary may move (default: a pixel's diagonal)"},
           {"max-vertices", "N", "split a polygon that has more into parts (default: 1000000)"}}};
}

CleanupOptions read_cleanup(const Arguments& arguments) {
  CleanupOptions options{arguments.number("min-area", 0, 1e12), arguments.number("simplify", 0, 1e6)};
  if (const auto limit = arguments.integer("max-vertices", 1000, 10'000'000)) options.vertex_limit = *limit;
  return options;
}

Options zone_options() {
  return {"Zones",
          {{"zones", "FILE", "give areas for each of these districts or parcels, in any CRS"},
           {"zone-field", "NAME", "the attribute that names a zone (default: each feature's number)"},
           {"zone-layer", "NAME", "the layer, in a file that has several"},
           {"declared", "FIELD", "flag the zones whose majority crop is not the one in this attribute"}}};
}

io::ZoneOptions read_zones(const Arguments& arguments) {
  refuse_without(arguments, "zones", {"zone-field", "zone-layer", "declared"});
  return {arguments.text("zones"), arguments.text("zone-layer"), arguments.text("zone-field"),
          arguments.text("declared")};
}

Option only_option() { return {"only", "NAMES", "any of classes,confidence,fields,areas,report,item (default: all)"}; }

std::vector<std::string> read_only(const Arguments& arguments) {
  return split_list(lower_case(arguments.text("only")), ',');
}

Option checkpoint_option() { return {"checkpoint", "SECONDS", "how often a scene saves its progress (default: 20)"}; }

double read_checkpoint_seconds(const Arguments& arguments) { return arguments.positive("checkpoint").value_or(20); }

Report options_as_given(const Arguments& arguments) {
  Report given = Report::object();
  for (const auto& [name, values] : arguments.options())
    given[name] = values.size() == 1 ? Report(values[0]) : Report(values);
  return given;
}

MapOptions read_map(const Arguments& arguments) {
  return {read_scene(arguments),  read_model(arguments), read_cleanup(arguments),    read_zones(arguments),
          read_output(arguments), read_only(arguments),  options_as_given(arguments)};
}

}  // namespace cropmap::pipeline::cli
