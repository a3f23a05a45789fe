#include "core/error.h"
#include "core/text.h"
#include "pipeline/cli/shared_options.h"

namespace cropmap::pipeline::cli {
namespace {

std::vector<double> read_numbers(const Arguments& arguments, const char* name) {
  const auto numbers = parse_numbers(arguments.text(name));
  if (!numbers) throw InputError("--{} takes numbers separated by commas, not '{}'.", name, arguments.text(name));
  return *numbers;
}

}  // namespace

Options model_options() {
  return {"Model",
          {{"model", "FILE", "a model from cropmap train, or an .onnx file"},
           {"tile", "N", "the side of a tile in pixels (default: the model's)"},
           {"overlap", "PIXELS", "how far neighbouring tiles overlap (default: 16, or a larger patch's side)"},
           {"tta", "", "average each tile's eight flips and turns, at eight times the cost"},
           {"allow-mismatch", "", "go on with a scene that is far from the model's training data"}}};
}

Option parcels_option() {
  return {"parcels", "FILE", "give each of these polygons the one class that wins the vote within it"};
}

Options onnx_options() {
  return {"An ONNX model from elsewhere",
          {{"contract", "FILE", "the following as JSON (default: NAME.contract.json beside NAME.onnx)"},
           {"model-bands", "NAMES", "the bands that it takes, in order"},
           {"model-mean", "NUMBERS", "it is fed (value - mean) / std; one number, or one for each band"},
           {"model-std", "NUMBERS", "likewise"},
           {"model-classes", "NAMES", "the classes that it gives, in order; or a legend's CSV"},
           {"model-resolution", "METRES", "the pixel size that it was trained at"},
           {"model-values", "KIND", "what it was trained on: dn, toa, surface or colour8"}}};
}

ModelFile read_model_file(const Arguments& arguments, const std::string& path) {
  for (const Option& option : onnx_options().list) {
    if (arguments.has(option.name) && !inference::looks_like_onnx(path)) {
      throw InputError("--{} is for an .onnx model, and {} has a contract of its own.", option.name, path);
    }
  }
  const std::string kind = arguments.choice("model-values", {"dn", "toa", "surface", "colour8"});
  return {path,
          arguments.text("contract"),
          {.bands = declared_bands(split_list(arguments.text("model-bands"), ',')),
           .means = read_numbers(arguments, "model-mean"),
           .deviations = read_numbers(arguments, "model-std"),
           .legend = declared_legend(split_list(arguments.text("model-classes"), ',')),
           .resolution_m = arguments.positive("model-resolution"),
           .tile_size = std::nullopt,
           .kind = parse_value_kind(kind)}};
}

ModelOptions read_model(const Arguments& arguments) {
  constexpr int kLargest = tiling::TileLayout::kLargestTile;
  return {read_model_file(arguments, arguments.required("model")),
          arguments.integer("tile", 1, kLargest),
          arguments.integer("overlap", 0, kLargest / 2),
          arguments.has("tta"),
          arguments.has("allow-mismatch"),
          read_device(arguments),
          read_precision(arguments),
          arguments.text("parcels")};
}

}  // namespace cropmap::pipeline::cli
