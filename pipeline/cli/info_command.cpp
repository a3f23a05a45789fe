#include "core/text.h"
#include "inference/safetensors.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/printing.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/info_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  const std::string& path = arguments.operands().front();
  if (inference::looks_like_safetensors(path) || inference::looks_like_onnx(path)) {
    return describe_model(read_model_file(arguments, path));
  }
  return describe_scene(read_scene(arguments),
                        arguments.has("model") ? std::optional(read_model(arguments)) : std::nullopt, progress);
}

void line(std::ostream& out, const std::string& title, const std::string& text) {
  out << std::format("{:<13}{}\n", title, text);
}

std::string size_of(const Report& grid) {
  return std::format("{} x {} pixels", grid["width"].dump(), grid["height"].dump());
}

/// What scenes and models have in common.
void print_imagery(const Report& report, std::ostream& out) {
  for (int number = 1; const Report& band : report["bands"]) {
    const Report& wavelength = band["wavelength_nm"];
    const Band named{band["name"], wavelength.is_null() ? std::nullopt : std::optional(wavelength.get<double>())};
    const auto figure = [&](const char* key) { return std::format("{:.5g}", band[key].get<double>()); };
    const std::string spread =
        band["low"].is_null() ? "std " + figure("deviation") : "mostly " + figure("low") + " to " + figure("high");
    line(out, std::format("Band {}", number++),
         std::format("{}: {}, mean {}", describe({named}), spread, figure("mean")));
  }
  line(out, "Values", report["values"]);
  if (!report["preparation"].empty()) line(out, "Preparation", listed(report["preparation"]));
  if (!report["day_of_year"].is_null()) line(out, "Season", "day " + report["day_of_year"].dump());
  if (report["simulated"]) line(out, "Origin", "simulated");
}

void print_model(const Report& model, std::ostream& out) {
  line(out, "Network",
       std::format("{}{}, {} parameters", model["network"]["name"].get<std::string>(),
                   model["network"]["revision"] == 0 ? "" : ", revision " + model["network"]["revision"].dump(),
                   model["parameters"].dump()));
  if (const Report& size = model["pixel_size_m"]; !size.is_null()) {
    line(out, "Resolution", std::format("{:.4g} x {:.4g} m", size[0].get<double>(), size[1].get<double>()));
  }
  if (model["network"].contains("without")) line(out, "Without", listed(model["network"]["without"]));
  if (model.contains("patch")) line(out, "Patch", model["patch"].dump());
  if (model["network"].contains("backbone")) line(out, "Backbone", model["network"]["backbone"]);
  if (model.contains("photo_size")) line(out, "Photo size", model["photo_size"].dump());
  if (model["task"] != "photo_classification") line(out, "Tile", model["tile"].dump());
  print_imagery(model, out);
  for (const Report& entry : model["legend"]) line(out, "Class " + entry["value"].dump(), entry["name"]);
  if (const Report& scores = model["validation"]; !scores.is_null()) {
    line(out, "Validation",
         std::format("mean IoU {:.3f}{}", scores["mean_iou"].get<double>(),
                     scores["against"] == "teacher" ? " against its teacher" : ""));
  }
  for (const auto& [name, cost] : model["precision"].items()) line(out, "In " + name, cost_text(cost));
}

void print_scene(const Report& scene, std::ostream& out) {
  const bool has_crs = !scene["extent_ha"].is_null();
  line(out, "Size", size_of(scene) + (has_crs ? ", " + area_text(scene["extent_ha"]) : ""));
  line(out, "CRS", scene["crs"].get<std::string>() + (has_crs ? "" : ", so areas are given in pixels"));
  if (const Report& resolution = scene["resolution_m"]; !resolution.is_null()) {
    line(out, "Resolution", std::format("{:.4g} {}", resolution.get<double>(), has_crs ? "m" : "map units"));
  }
  print_imagery(scene, out);
  if (!scene.contains("mapping")) return;
  const Report& plan = scene["mapping"];
  line(out, "Would use", plan["bands"]);
  line(out, "Would map",
       std::format("{} in {} tiles that overlap by {}", size_of(plan), plan["tiles"].dump(), plan["overlap"].dump()));
  line(out, "Would take",
       std::format("about {} in the network, in {} on {}; less where tiles are empty",
                   duration_text(plan["network_seconds"]), plan["precision"].get<std::string>(),
                   plan["device"].get<std::string>()));
}

void print(const Report& report, std::ostream& out) {
  (report["type"] == "model" ? print_model : print_scene)(report, out);
}

}  // namespace

Command info_command() {
  return {"info",
          "Describe a scene or a model, and what mapping one with the other would do.",
          "PATH",
          "cropmap info scene.tif --model crops.safetensors",
          with_scene_options({model_options(), onnx_options()}),
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
