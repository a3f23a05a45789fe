#include <iostream>

#include "pipeline/batch/child_process.h"
#include "pipeline/batch/input_cache.h"
#include "pipeline/batch/scene_worker.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/shared_options.h"

// The commands that a batch starts its own program with. They are not for users, and may change in any release.
namespace cropmap::pipeline::cli {
namespace {

Options scene_worker_options() {
  return {"",
          {{"checkpoint-folder", "DIR", ""},
           checkpoint_option(),
           {"earlier", "DIR", ""},
           {"earlier-tag", "TAG", ""},
           {"fetch", "FILE", "", true},
           {"output", "DIR", ""}}};
}

Report map_scene(const Arguments& arguments, Progress& /*progress*/) {
  serve_parent();
  MapOptions options = read_map(arguments);
  for (const Option& option : scene_worker_options().list) options.given.erase(option.name);
  options.given["scene"] = options.scene.path;
  options.batch = {arguments.required("checkpoint-folder"), read_checkpoint_seconds(arguments),
                   arguments.text("earlier"), arguments.text("earlier-tag"), nullptr};
  map_for_batch(std::move(options), arguments.all("fetch"), std::cout);
  return {};
}

Report survey_scenes(const Arguments& arguments, Progress& /*progress*/) {
  serve_parent();
  print_surveys(arguments.operands(), arguments.has("one-band"), arguments.has("corners"), std::cout);
  return {};
}

void print_nothing(const Report& /*report*/, std::ostream& /*out*/) {}

}  // namespace

Command batch_scene_command() {
  return {"batch-scene",
          "",
          "SCENE",
          "",
          with_scene_options(
              {scene_worker_options(), {"", {only_option()}}, model_options(), onnx_options(), cleanup_options()}),
          map_scene,
          print_nothing};
}

Command batch_survey_command() {
  return {"batch-survey", "",           "SCENE...", "", {{"", {{"one-band", "", ""}, {"corners", "", ""}}}},
          survey_scenes,  print_nothing};
}

}  // namespace cropmap::pipeline::cli
