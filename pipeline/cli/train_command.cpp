#include "core/error.h"
#include "core/text.h"
#include "inference/networks/backbones/backbone.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/train_job.h"

namespace cropmap::pipeline::cli {
namespace {

std::vector<std::string> read_names(const Arguments& arguments, const char* option) {
  return split_list(lower_case(arguments.text(option)), ',');
}

RecipeOptions read_recipe(const Arguments& arguments) {
  if (std::ranges::count_if(std::array{"minutes", "epochs", "steps"},
                            [&](const char* name) { return arguments.has(name); }) > 1)
    throw InputError("Give only one of --minutes, --epochs and --steps.");
  const auto precision = read_precision(arguments);
  if (precision && precision != inference::Precision::fp32)
    throw InputError("For training, --precision takes auto or fp32.");
  const auto minutes = arguments.positive("minutes");
  return {.from_paper = arguments.choice("recipe", {"default", "paper"}) == "paper",
          .seconds = minutes ? std::optional(60 * *minutes) : std::nullopt,
          .epochs = arguments.integer("epochs", 1, 100'000),
          .steps = arguments.integer("steps", 1, 100'000'000),
          .chip_size = arguments.integer("chip", 8, 1024),
          .batch_size = arguments.integer("batch", 2, 1024),
          .learning_rate = arguments.positive("learning-rate"),
          .balance = arguments.number("balance", 0, 1),
          .augmentation = arguments.has("augment")
                              ? std::optional(training::Augmentation::named(read_names(arguments, "augment")))
                              : std::nullopt,
          .seed = arguments.integer("seed", 0, 1'000'000),
          .device = read_device(arguments),
          .allow_half_precision = !precision};
}

std::optional<TeacherOptions> read_teacher(const Arguments& arguments) {
  refuse_without(arguments, "teacher", {"imagery"});
  if (!arguments.has("teacher")) return std::nullopt;
  refuse_without(arguments, "labels", {"val", "label-field", "label-layer", "unlabelled"});
  return TeacherOptions{{arguments.text("teacher")}, arguments.all("imagery")};
}

PhotoOptions read_photos(const Arguments& arguments) {
  refuse_without(arguments, "group-by", {"groups"});
  PhotoOptions options{arguments.integer("size", 64, inference::Contract::kLargestPhotoSize), std::nullopt,
                       arguments.text("group-by"), arguments.text("groups"), arguments.has("as-scenes")};
  if (!arguments.has("split")) return options;
  std::string text = arguments.text("split");
  std::ranges::replace(text, ':', ',');
  const std::vector<double> shares = parse_numbers(text).value_or(std::vector<double>());
  if (shares.size() != 3 || shares[0] <= 0 || shares[1] <= 0 || shares[2] < 0)
    throw InputError("--split takes shares for training, validation and test, such as 7:1:2, not '{}'.",
                     arguments.text("split"));
  options.shares = {shares[0], shares[1], shares[2]};
  return options;
}

Report run(const Arguments& arguments, Progress& progress) {
  refuse_without(arguments, "val", {"val-labels", "val-pan", "val-stack"});
  return train({.scenes = arguments.operands(),
                .labels = arguments.all("labels"),
                .gathering = read_gathering(arguments),
                .validation_scenes = arguments.all("val"),
                .validation_labels = arguments.all("val-labels"),
                .validation_pan = arguments.text("val-pan"),
                .validation_later_dates = arguments.all("val-stack"),
                .folds = arguments.integer("folds", 2, 20).value_or(1),
                .network = arguments.text("network"),
                .without = read_names(arguments, "without"),
                .backbone = arguments.text("backbone"),
                .photos = read_photos(arguments),
                .pretrained = arguments.text("pretrained"),
                .earlier = arguments.text("from"),
                .teacher = read_teacher(arguments),
                .recipe = read_recipe(arguments),
                .tile_size = arguments.integer("tile", 8, tiling::TileLayout::kLargestTile),
                .object_size = arguments.number("object-size", 1, 100'000),
                .balances_areas = arguments.choice("balance-areas", {"auto", "none"}) != "none",
                .resume = arguments.has("resume"),
                .checkpoint_seconds = read_checkpoint_seconds(arguments),
                .output = read_output(arguments)},
               progress);
}

void print_folds(const Report& report, std::ostream& out) {
  const Report& folds = report["folds"];
  const auto spread = [&](const char* score) {
    return std::format("{:.3f} ± {:.3f}", folds[score]["mean"].get<double>(), folds[score]["deviation"].get<double>());
  };
  out << std::format("That is fold {}, the best{}. Over all {}, the mean IoU is {}, and the accuracy {}.\n",
                     folds["kept"].dump(), report["test"].is_null() ? "" : " in validation",
                     folds["mean_iou"]["each"].size(), spread("mean_iou"), spread("overall_accuracy"));
}

void print(const Report& report, std::ostream& out) {
  const bool tested = !report["test"].is_null();
  const std::string ground = report.contains("splits") ? "photos" : "ground";
  out << std::format("Trained {}{} in {}{}. {} on the {}{} {}:\n", report["network"].get<std::string>(),
                     report["steps"] == 0 ? "" : std::format(" for {} steps", report["steps"].dump()),
                     duration_text(report["seconds"]), report["stopped_early"] ? ", and stopped early" : "",
                     report["validated_against"] == "teacher" ? "Agreement with the teacher" : "Scores",
                     report["simulated"] ? "simulated " : "", tested ? "test" : "validation", ground);
  print_scores(report[tested ? "test" : "validation"], out);
  if (!report["folds"].is_null()) print_folds(report, out);
  if (report.contains("splits")) {
    const Report& split = report["splits"][report["folds"].is_null() ? 0 : report["folds"]["kept"].get<int>() - 1];
    out << std::format(
        "Photos: {} for training, {} for validation and {} for the test, with {} duplicates among them.\n",
        split["train"].dump(), split["validation"].dump(), split["test"].dump(), report["duplicates"].dump());
  }
  std::vector<std::string> features;
  for (const Report& feature : report["features"]) {
    if (features.size() < 3) features.push_back(feature["name"]);
  }
  if (!features.empty()) out << std::format("The most important features: {}.\n", joined(features, "; "));
  for (const auto& [name, cost] : report["precision_costs"].items())
    out << std::format("In {}: {}.\n", name, cost_text(cost));
  out << std::format("Wrote {} and {}\n", report["output"].get<std::string>(), report["report"].get<std::string>());
}

}  // namespace

Command train_command() {
  std::vector<std::string> names;
  std::vector<std::string> modules;
  for (const inference::Network& network : inference::networks()) {
    names.push_back(network.name);
    if (network.without.empty() && !network.modules.empty())
      modules.push_back(std::format("{} of {}", joined(network.modules, ", "), network.name));
  }
  std::vector<std::string> backbones;
  for (const inference::Backbone& backbone : inference::backbones()) backbones.push_back(backbone.name);
  const Options photos{
      "Photos",
      {{"backbone", "NAME",
        "of rfdaf-net: " + joined(backbones, ", ") + " (default: mobilenetv2; on a GPU, convnext-base)"},
       {"size", "N",
        "a classifier's input side (default: the network's); for masks, the longest side (default: up to 1024)"},
       {"split", "A:B:C",
        "the shares for training, validation and test (default: 7:1:2, or the folders of those names)"},
       {"group-by", "COLUMN", "keep the photos that agree in this column of files.csv on one side of the split"},
       {"groups", "CSV", "another table for that, which names the photos in its column file or name"},
       {"as-scenes", "", "read JPEG and PNG images with masks as scenes: never shrunk, and split by region"}}};
  const Options model{
      "Model",
      {{"output,o", "FILE", "the model to write, a .safetensors file"},
       {"network", "NAME", "one of: " + joined(names, ", ")},
       {"without", "MODULES", "switch off any of " + joined(modules, "; or ")},
       {"pretrained", "FILE", "backbone weights: a file, a Hugging Face name, or none (default: ImageNet)"},
       {"from", "MODEL", "fine-tune this model, which may have other classes or bands"},
       {"tile", "N", "the tile size that the model maps with (default: 256)"},
       {"object-size", "PIXELS",
        "the mean size of the finest image objects (default: 24, or more for large patches)"}}};
  const Options recipe{
      "Training",
      {{"minutes", "N", "fit the whole run into this time"},
       {"epochs", "N", "or run for at most this many epochs (default: 200, or the network's most steps)"},
       {"steps", "N", "or for at most this many steps"},
       {"recipe", "NAME", "default, or paper for the settings of the network's paper"},
       {"chip", "N", "the side of a training chip or patch in pixels (default: the network's)"},
       {"batch", "N", "chips in a step (default: the network's)"},
       {"learning-rate", "RATE", "at its peak (default: the network's)"},
       {"augment", "NAMES",
        "none, paper, or any of flips, drift, rotation, scale, brightness, contrast, saturation, sharpness, noise, "
        "blur, translation, hue, clahe (default: what suits the imagery)"},
       {"balance", "N", "from 0 (default), to draw every labelled pixel alike, to 1, for every class alike"},
       {"balance-areas", "USE", "auto (default) makes mapped areas match complete labels; none does not"},
       {"seed", "N", "for the weights, the split and the chips (default: 0)"},
       {"checkpoint", "SECONDS", "how often to save what a killed run goes on from (default: 20)"},
       {"resume", "", "refuse a checkpoint of other settings, even with --overwrite"}}};
  const Options validation{
      "Validation",
      {{"val", "SCENE", "validate on this; may be repeated (default: on a fifth of the ground)", true},
       {"val-labels", "FILE", "its labels (default: those of --labels)", true},
       {"val-pan", "FILE", "its panchromatic image"},
       {"val-stack", "SCENE", "a further date of it; may be repeated", true},
       {"folds", "N", "or cross-validate, and keep the best fold's model"}}};
  const Options distillation{
      "Distillation",
      {{"teacher", "MODEL", "also learn from this model's answers; then --labels may be left out"},
       {"imagery", "SCENE", "a further scene for the teacher to label; may be repeated", true}}};
  return {"train",
          "Train a model on scenes and their labels, or on photos.",
          "DATA...",
          "cropmap train scene.tif --labels parcels.gpkg --classes classes.csv --network lite --minutes 5 -o "
          "crops.safetensors",
          with_scene_options({model, label_options(), gathering_options(), recipe, validation, photos, distillation}),
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
