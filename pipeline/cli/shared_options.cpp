#include "pipeline/cli/shared_options.h"

#include "core/text.h"

namespace cropmap::pipeline::cli {

Options general_options() {
  return {"General",
          {{"help,h", "", "show this help"},
           {"json", "", "print the result as JSON, and nothing else, on standard output"},
           {"quiet,q", "", "print only warnings and errors"},
           {"threads", "N", "how many cores to use (default: all)"},
           {"device", "NAME", "auto (default), cpu, cuda or cuda:N"},
           {"precision", "NAME", "auto (default), fp32, int8 (CPU) or fp16 (GPU); auto lets training use bfloat16"},
           {"overwrite", "", "replace outputs that exist"},
           {"co", "KEY=VALUE", "a GDAL creation option for rasters; may be repeated", true},
           {"config", "FILE", "read options from lines of name = value; the command line wins"}}};
}

inference::Device read_device(const Arguments& arguments) {
  return inference::choose_device(arguments.has("device") ? lower_case(arguments.text("device")) : "auto");
}

std::optional<inference::Precision> read_precision(const Arguments& arguments) {
  using inference::Precision;
  const std::string name = arguments.choice("precision", {"auto", "fp32", "int8", "fp16"});
  for (const Precision precision : {Precision::fp32, Precision::int8, Precision::fp16}) {
    if (name == to_string(precision)) return precision;
  }
  return std::nullopt;
}

OutputOptions read_output(const Arguments& arguments) {
  return {arguments.required("output"), arguments.has("overwrite"), arguments.all("co")};
}

Options label_options() {
  return {"Labels",
          {{"labels", "FILE", "a label raster or polygons, in any CRS; for evaluate, points too"},
           {"classes", "CSV", "the legend, with the columns value,name,color,labels"},
           {"label-field", "NAME", "the attribute that holds the label"},
           {"label-layer", "NAME", "the layer, in a file that has several"},
           {"unlabelled", "USE", "what ground without a label is: background or ignore"}}};
}

ReferenceOptions read_reference(const Arguments& arguments) {
  ReferenceOptions options{arguments.has("teacher") ? arguments.text("labels") : arguments.required("labels"),
                           {arguments.text("label-field"), arguments.text("label-layer")},
                           arguments.text("classes"),
                           std::nullopt};
  if (const std::string use = arguments.choice("unlabelled", {"background", "ignore"}); !use.empty()) {
    options.unlabelled = use == "ignore" ? Unlabelled::ignore : Unlabelled::background;
  }
  return options;
}

}  // namespace cropmap::pipeline::cli
