#include "core/error.h"
#include "core/text.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/train_job.h"

namespace cropmap::pipeline::cli {
namespace {

training::Recipe read_recipe(const Arguments& arguments) {
  if (arguments.has("minutes") && arguments.has("epochs")) throw InputError("Give --minutes or --epochs, not both.");
  training::Recipe recipe;
  if (const auto minutes = arguments.positive("minutes")) recipe.seconds = 60 * *minutes;
  recipe.epochs = arguments.integer("epochs", 1, 100'000).value_or(recipe.epochs);
  recipe.chip_size = arguments.integer("chip", 8, 1024).value_or(0);
  recipe.batch_size = arguments.integer("batch", 2, 1024).value_or(0);
  recipe.learning_rate = arguments.positive("learning-rate").value_or(0);
  recipe.seed = arguments.integer("seed", 0, 1'000'000).value_or(0);
  recipe.device = read_device(arguments);
  const auto precision = read_precision(arguments);
  if (precision && precision != inference::Precision::fp32)
    throw InputError("For training, --precision takes auto or fp32.");
  recipe.allow_half_precision = !precision;
  return recipe;
}

std::optional<TeacherOptions> read_teacher(const Arguments& arguments) {
  refuse_without(arguments, "teacher", {"imagery"});
  if (!arguments.has("teacher")) return std::nullopt;
  refuse_without(arguments, "labels", {"val", "label-field", "label-layer", "unlabelled"});
  return TeacherOptions{{arguments.text("teacher")}, arguments.all("imagery")};
}

Report run(const Arguments& arguments, Progress& progress) {
  refuse_without(arguments, "val", {"val-labels", "val-pan", "val-stack"});
  return train(
      {.scene = read_scene(arguments),
       .reference = read_reference(arguments),
       .validation_scene = arguments.text("val"),
       .validation_pan = arguments.text("val-pan"),
       .validation_later_dates = arguments.all("val-stack"),
       .validation_labels = arguments.text("val-labels"),
       .allow_mismatch = arguments.has("allow-mismatch"),
       .network = arguments.required("network"),
       .pretrained = arguments.text("pretrained"),
       .teacher = read_teacher(arguments),
       .recipe = read_recipe(arguments),
       .tile_size =
           arguments.integer("tile", 8, tiling::TileLayout::kLargestTile).value_or(inference::Contract::kDefaultTile),
       .output = read_output(arguments)},
      progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Trained {} for {} steps in {}{}. {} on the {}validation ground:\n",
                     report["network"].get<std::string>(), report["steps"].dump(), duration_text(report["seconds"]),
                     report["stopped_early"] ? ", and stopped early" : "",
                     report["validated_against"] == "teacher" ? "Agreement with the teacher" : "Scores",
                     report["simulated"] ? "simulated " : "");
  print_scores(report["validation"], out);
  for (const auto& [name, cost] : report["precision_costs"].items())
    out << std::format("In {}: {}.\n", name, cost_text(cost));
  out << std::format("Wrote {}\n", report["output"].get<std::string>());
}

}  // namespace

Command train_command() {
  std::vector<std::string> names;
  for (const inference::Network& network : inference::networks()) names.push_back(network.name);
  const Options own{
      "Training",
      {{"output,o", "FILE", "the model to write, a .safetensors file"},
       {"network", "NAME", "one of: " + listed(names)},
       {"minutes", "N", "fit the whole run into this time"},
       {"epochs", "N", "or run for at most this many epochs (default: 200)"},
       {"pretrained", "FILE", "backbone weights: a file, a Hugging Face name, or none (default: ImageNet)"},
       {"chip", "N", "the side of a training chip in pixels (default: the network's)"},
       {"batch", "N", "chips in a step (default: the network's)"},
       {"learning-rate", "RATE", "at its peak (default: the network's)"},
       {"tile", "N", "the tile size that the model maps with (default: 256)"},
       {"seed", "N", "for the weights, the split and the chips (default: 0)"}}};
  const Options validation{"Validation",
                           {{"val", "SCENE", "validate on this scene (default: on a fifth of the ground, by region)"},
                            {"val-labels", "FILE", "its labels (default: those of --labels)"},
                            {"val-pan", "FILE", "its panchromatic image"},
                            {"val-stack", "SCENE", "a further date of it; may be repeated", true},
                            {"allow-mismatch", "", "go on although it is far from the training scene"}}};
  const Options distillation{
      "Distillation",
      {{"teacher", "MODEL", "also learn from this model's answers; then --labels may be left out"},
       {"imagery", "SCENE", "a further scene for the teacher to label; may be repeated", true}}};
  return {"train",
          "Train a model on a scene and its labels.",
          "SCENE",
          "cropmap train scene.tif --labels parcels.gpkg --classes classes.csv --network lite --minutes 5 -o "
          "crops.safetensors",
          with_scene_options({own, label_options(), validation, distillation}),
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
