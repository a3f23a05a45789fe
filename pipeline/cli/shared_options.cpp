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
          {{"labels", "FILE",
            "a raster, polygons or points in any CRS, LabelMe JSON, or a folder of masks; once for all scenes, or once "
            "for each",
            true},
           {"classes", "CSV", "the legend, with the columns value,name,color,labels"},
           {"label-field", "NAME", "the attribute that holds the label"},
           {"label-layer", "NAME", "the layer, in a file that has several"},
           {"unlabelled", "USE", "what ground without a label is: background or ignore"}}};
}

ReferenceOptions read_reference(const Arguments& arguments) {
  ReferenceOptions options{arguments.text("labels"),
                           {arguments.text("label-field"), arguments.text("label-layer")},
                           arguments.text("classes"),
                           std::nullopt};
  if (const std::string use = arguments.choice("unlabelled", {"background", "ignore"}); !use.empty()) {
    options.unlabelled = use == "ignore" ? Unlabelled::ignore : Unlabelled::background;
  }
  return options;
}

Options gathering_options() {
  return {"Labelled ground",
          {{"use-bands", "NAMES", "take only these, such as red,green,blue (default: all)"},
           {"label-shift", "USE", "auto (default) moves labels onto a scene that lies beside them; none leaves them"},
           {"allow-mismatch", "", "go on with a scene that is far from the first in season, resolution or values"}}};
}

GatherOptions read_gathering(const Arguments& arguments) {
  if (arguments.operands().empty()) throw InputError("Give at least one scene or folder. See --help for the usage.");
  return {read_scene(arguments), read_reference(arguments), split_list(arguments.text("use-bands"), ','),
          arguments.choice("label-shift", {"auto", "none"}) != "none", arguments.has("allow-mismatch")};
}

}  // namespace cropmap::pipeline::cli
