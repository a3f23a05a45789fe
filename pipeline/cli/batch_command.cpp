#include <regex>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/layer_files.h"
#include "io/locations.h"
#include "io/text_file.h"
#include "pipeline/batch/batch_job.h"
#include "pipeline/cli/batch_printing.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/map_options.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/map_files.h"

namespace cropmap::pipeline::cli {
namespace {

using Texts = std::vector<std::string>;

std::vector<Options> own_options() {
  return {{"Inputs",
           {{"input", "PATH", "a file, folder, pattern or URL, as SCENE is; may be repeated", true},
            {"list", "FILE", "more of those, one a line"},
            {"scene-table", "CSV", "values for single scenes, in the columns scene, date, mask, gcps, aot and others"},
            {"dates", "FROM/TO", "the season, such as 2021-03-01/2021-05-31 (default: the half year with most scenes)"},
            {"settle", "SECONDS", "leave a file that changed this lately for the next run (default: 60)"}}},
          {"Region",
           {{"output,o", "DIR", "the folder to keep current"},
            only_option(),
            {"prefer", "VIEW", "where scenes overlap: confidence (default), newest or oldest"},
            {"align", "HOW", "remove shifts between scenes: auto (default), anew to forget earlier ones, or none"},
            {"single-file", "MEGAPIXELS", "write classes.tif and confidence.tif up to this size (default: 1500)"},
            {"allow-shrink", "", "publish even a map that loses ground"}}},
          {"Running",
           {{"dry-run", "", "list the work, the gaps, and the time and disk to expect; write nothing"},
            {"jobs", "N", "how many scenes to map at once (default: one a GPU, or 2 to 4; no limit on Slurm)"},
            checkpoint_option(),
            {"stall", "MINUTES", "give up on a scene that makes no progress for so long (default: 60)"},
            {"log", "FILE", "where to add lines of JSON (default: log.jsonl in the output folder)"},
            {"metrics", "FILE", "where to write Prometheus metrics (default: metrics.prom there)"}}},
          {"Several machines",
           {{"executor", "NAME", "local (default), or slurm to submit the work and return"},
            {"slurm", "KEY=VALUE", "an sbatch option for both jobs, such as partition=cpu; may be repeated", true},
            {"slurm-scene", "KEY=VALUE", "the same for each scene's task", true},
            {"slurm-region", "KEY=VALUE", "the same for the job that makes the region", true},
            {"shard", "K/N", "map only the Kth of N shares of the scenes, counted from 0 or from 1"},
            {"scene", "ID", "map only this scene; may be repeated", true},
            {"stage", "NAME", "do only the scenes, or only the region"}}}};
}

std::vector<Options> all_options() {
  std::vector<Options> groups = own_options();
  groups.insert(groups.end(), {model_options(), onnx_options(), cleanup_options(), zone_options()});
  return with_scene_options(groups);
}

Settings settings_in(const Arguments& arguments, const std::vector<Options>& groups) {
  Settings settings;
  for (const Options& group : groups) {
    for (const Option& option : group.list) {
      const std::string name = option.name.substr(0, option.name.find(','));
      if (!arguments.has(name)) continue;
      Texts& values = settings[name] = option.value.empty() ? Texts{} : arguments.all(name);
      for (std::string& value : values) value = names_a_file(name, value) ? io::full_path(value) : value;
    }
  }
  return settings;
}

/// The grid and the clip shape only the region, so that changing them reruns no network.
Settings settings_for_scenes(const Arguments& arguments, const Texts& only) {
  Settings settings = settings_in(
      arguments, with_scene_options({model_options(), onnx_options(), cleanup_options(), {"", {checkpoint_option()}}}));
  for (const char* name : {"crs", "resolution", "clip"}) settings.erase(name);
  if (arguments.has("co")) settings["co"] = arguments.all("co");
  if (read_precision(arguments)) settings["precision"] = {lower_case(arguments.text("precision"))};
  if (only.empty()) return settings;
  std::set<std::string> names(only.begin(), only.end());
  names.insert({"classes", "confidence"});
  names.erase("zones");
  settings["only"] = {joined(Texts(names.begin(), names.end()), ",")};
  return settings;
}

Texts read_inputs(const Arguments& arguments) {
  Texts inputs = arguments.operands();
  std::ranges::move(arguments.all("input"), std::back_inserter(inputs));
  if (!arguments.has("list")) {
    if (inputs.empty())
      throw InputError("Name the scenes: files, folders or patterns, or a --list of them. See --help.");
    return inputs;
  }
  for (std::string& line : split_list(io::read_text_file(arguments.text("list"), 20), '\n')) {
    // Windows copies a path with quotes around it.
    if (line.size() > 2 && line.front() == '"' && line.back() == '"') line = line.substr(1, line.size() - 2);
    if (line.front() != '#') inputs.push_back(std::move(line));
  }
  return inputs;
}

std::optional<std::array<std::string, 2>> read_dates(const Arguments& arguments) {
  static const std::regex pattern(R"((.{10})\s*(?:[/,:]|\.\.)\s*(.{10}))");
  if (!arguments.has("dates")) return std::nullopt;
  const std::string text = arguments.text("dates");
  std::smatch parts;
  if (!std::regex_match(text, parts, pattern) || !day_of_year(parts[1]) || !day_of_year(parts[2]) ||
      parts[1] > parts[2])
    throw InputError("--dates takes a first and a last day, such as 2021-03-01/2021-05-31, not '{}'.", text);
  return std::array{parts.str(1), parts.str(2)};
}

std::optional<std::array<int, 2>> read_shard(const Arguments& arguments) {
  if (!arguments.has("shard")) return std::nullopt;
  const Texts parts = split_list(arguments.text("shard"), '/');
  const int number = parts.size() == 2 ? parse_number<int>(parts[0]).value_or(-1) : -1;
  const int count = parts.size() == 2 ? parse_number<int>(parts[1]).value_or(0) : 0;
  if (count < 1 || number < 0 || number > count)
    throw InputError("--shard takes K/N with K from 0 to N, such as 2/8, not '{}'.", arguments.text("shard"));
  return std::array{number % count, count};
}

RegionOptions read_region(const Arguments& arguments) {
  RegionOptions region{.crs = arguments.has("crs") ? io::parse_crs(arguments.text("crs")) : "",
                       .resolution = arguments.positive("resolution"),
                       .clip = arguments.has("clip") ? io::full_path(arguments.text("clip")) : "",
                       .zones = read_zones(arguments),
                       .cleanup = read_cleanup(arguments),
                       .only = read_only(arguments),
                       .creation_options = arguments.all("co")};
  if (arguments.has("zones")) region.zones.path = io::full_path(region.zones.path);
  const std::string preference = arguments.choice("prefer", {"confidence", "newest", "oldest"});
  if (preference == "newest") region.preference = RegionOptions::Preference::newest;
  if (preference == "oldest") region.preference = RegionOptions::Preference::oldest;
  const std::string alignment = arguments.choice("align", {"auto", "anew", "none"});
  if (alignment == "anew") region.alignment = RegionOptions::Alignment::anew;
  if (alignment == "none") region.alignment = RegionOptions::Alignment::none;
  region.single_file_megapixels = arguments.number("single-file", 0, 1e6).value_or(region.single_file_megapixels);
  files_for(region.only, arguments.has("zones"));
  io::check_layer_options(region.creation_options);
  return region;
}

SlurmOptions read_slurm(const Arguments& arguments) {
  const auto resources = [&](const char* own) {
    Texts all = arguments.all("slurm");
    std::ranges::move(arguments.all(own), std::back_inserter(all));
    for (std::string& resource : all)
      resource = std::regex_replace(resource, std::regex(R"(^-*([\w-]+)\s*(=?)\s*)"), "$1$2");
    return all;
  };
  std::vector<Options> groups = all_options();
  groups.push_back(general_options());
  Settings batch = settings_in(arguments, groups);
  for (const char* name : {"executor", "slurm", "slurm-scene", "slurm-region", "jobs", "config", "json", "quiet"})
    batch.erase(name);
  if (!arguments.operands().empty()) std::ranges::copy(arguments.operands(), std::back_inserter(batch["input"]));
  return {resources("slurm-scene"), resources("slurm-region"), batch};
}

Report run(const Arguments& arguments, Progress& progress) {
  // What each scene's `map` would refuse is refused once, here.
  const SceneOptions scene = read_scene(arguments, "");
  read_checkpoint_seconds(arguments);
  arguments.integer("overlap", 0, tiling::TileLayout::kLargestTile / 2);

  BatchOptions options;
  options.inputs = read_inputs(arguments);
  options.scene_table = arguments.text("scene-table");
  options.dates = read_dates(arguments);
  options.settle_seconds = arguments.number("settle", 0, 1e6).value_or(options.settle_seconds);
  options.model = read_model_file(arguments, arguments.required("model"));
  options.tile_size = arguments.integer("tile", 1, tiling::TileLayout::kLargestTile);
  options.region = read_region(arguments);
  options.settings = settings_for_scenes(arguments, options.region.only);
  options.most_cloud_percent = scene.clouds.most_percent;
  options.output = arguments.required("output");
  options.overwrite = arguments.has("overwrite");
  options.allow_shrink = arguments.has("allow-shrink");
  options.dry_run = arguments.has("dry-run");
  options.only_scenes = arguments.all("scene");
  options.shard = read_shard(arguments);
  const std::string stage = arguments.choice("stage", {"scenes", "region"});
  if (stage == "region") options.stage = BatchOptions::Stage::region;
  if (stage == "scenes" || options.shard || !options.only_scenes.empty()) options.stage = BatchOptions::Stage::scenes;
  if (arguments.choice("executor", {"local", "slurm"}) == "slurm") options.slurm = read_slurm(arguments);
  if (options.slurm && options.stage != BatchOptions::Stage::all)
    throw InputError(
        "--executor slurm divides the work itself. Leave out --shard, --scene and --stage, or add --executor local.");
  options.device = arguments.has("device") ? lower_case(arguments.text("device")) : "auto";
  // A login node need not have the GPUs that its jobs will.
  if (!options.slurm && options.device != "auto" && options.stage != BatchOptions::Stage::region)
    read_device(arguments);
  options.jobs = arguments.integer("jobs", 1, 1000);
  options.stall_minutes = arguments.positive("stall").value_or(options.stall_minutes);
  options.log = arguments.text("log");
  options.metrics = arguments.text("metrics");
  options.given = options_as_given(arguments);
  return batch(options, progress);
}

}  // namespace

Command batch_command() {
  return {"batch",
          "Map many scenes and keep one regional map of them current.",
          "SCENE...",
          "cropmap batch /data/gf2 --dem dem.tif --model wheat.safetensors --zones counties.gpkg -o /srv/wheat",
          all_options(),
          run,
          print_batch};
}

}  // namespace cropmap::pipeline::cli
