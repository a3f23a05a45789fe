#include "pipeline/batch/inventory.h"

#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/dataset_files.h"
#include "io/digest.h"
#include "io/region_file.h"
#include "pipeline/batch/scene_table.h"
#include "pipeline/batch/selection.h"
#include "tiling/tile_layout.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> paths_in(const Settings& settings) {
  std::vector<std::string> paths;
  for (const auto& [option, values] : settings) {
    for (const std::string& value : values) {
      if (names_a_file(option, value)) paths.push_back(value);
    }
  }
  return paths;
}

/// The model's own are in its key.
bool decides_nothing(const std::string& option) {
  static const std::set<std::string> options{"model",          "contract",  "scratch",
                                             "allow-mismatch", "max-cloud", "checkpoint"};
  return options.contains(option) || option.starts_with("model-");
}

bool shapes_only_outputs(const std::string& option) {
  static const std::set<std::string> options{"min-area", "simplify", "max-vertices", "only", "co", "quality"};
  return options.contains(option);
}

/// One that was moved away meanwhile was still read as it had been.
bool is_as_it_was(const io::StoredFile& file) {
  const auto now = io::is_remote(file.path) ? std::nullopt : io::find_file(file.path);
  return !now || (now->bytes == file.bytes && now->changed == file.changed);
}

[[noreturn]] void refuse_as_empty(const Discovery& found, const std::vector<std::string>& inputs) {
  if (!found.unreadable.empty()) throw InputError("{}", found.unreadable.front().reason);
  const std::vector<io::PassedOver>& others = found.passed_over;
  throw InputError(
      "There is no scene in {}.{}", listed(inputs),
      others.empty() ? "" : std::format(" {} is passed over, since {}.", others.front().path, others.front().reason));
}

SceneTable::Names names_of(const BatchScene& scene) {
  const fs::path path = scene.path();
  SceneTable::Names names{
      scene.id, scene.input ? scene.input->name : path.stem().string(), {path, fs::path(path).replace_extension()}};
  if (scene.input && scene.input->form != io::FoundScene::Form::archive && scene.input->name != path.stem())
    names.paths.push_back(path.parent_path());
  return names;
}

}  // namespace

Inventory::Inventory(const BatchOptions& options, const BatchFolder& folder, Progress& progress)
    : options_(options), folder_(folder), cache_(folder.state("inputs.cbor")) {
  for (const fs::path& path : options.model.files()) {
    if (const auto file = io::find_file(path)) model_files_.push_back(*file);
  }
  const inference::Model opened = open_model(options.model);
  contract_ = opened.contract;
  if (options.tile_size) tiling::TileLayout::check(*options.tile_size, opened.size_multiple());
  Record model{io::sha256_of_file(options.model.path)};
  if (contract_.foreign)
    model.push_back(inference::to_json(contract_).dump(-1, ' ', false, Report::error_handler_t::replace));
  model_key_ = key_of(model);

  Search search{options, folder, paths_in(options.settings), contract_.bands.size()};
  for (const std::string& path : search.excluded) files_of(path);
  const RegionOptions& region = options.region;
  for (const auto& [path, key] : {std::pair(region.clip, &clip_key_), std::pair(region.zones.path, &zones_key_)}) {
    if (path.empty()) continue;
    io::check_opens(path);
    *key = cache_.key_of_files(files_of(path));
  }
  zones_key_ = key_of({zones_key_, region.zones.layer, region.zones.key_field});
  const SceneTable table(options.scene_table, progress);
  for (const SceneTable::Row& row : table.rows())
    std::ranges::move(paths_in(row.settings), std::back_inserter(search.excluded));
  for (const auto& [path, files] : option_files_)
    std::ranges::transform(files, std::back_inserter(search.excluded), &io::StoredFile::path);

  found_ = discover(search, index_, cache_, progress);
  if (scenes().empty()) refuse_as_empty(found_, options.inputs);
  std::vector<SceneTable::Names> names(scenes().size());
  std::ranges::transform(scenes(), names.begin(), names_of);
  for (auto scene = scenes().begin(); Settings& settings : table.settings_of(names, options.settings, progress)) {
    if (settings.contains("date")) scene->date = settings["date"].front();
    scene++->settings = std::move(settings);
  }
  if (!region.clip.empty()) select_within(scenes(), region.clip);
  select_season(scenes(), options.dates, read_edition(folder), progress);
  for (BatchScene& scene : scenes()) {
    if (scene.status == Status::pending) assign_keys(scene);
    if (scene.status == Status::pending) look_again(scene);
    if (scene.status == Status::kept) check_cloud(scene);
  }
}

std::vector<io::StoredFile> Inventory::files_of(const std::string& path) {
  if (const auto known = option_files_.find(path); known != option_files_.end()) return known->second;
  if (const auto file = io::find_file(path)) return option_files_[path] = io::dataset_files(*file, index_);
  if (!fs::is_directory(path)) throw InputError("{} does not exist.", path);
  return option_files_[path] = index_.files_below(path, BatchFolder::is_one);
}

void Inventory::assign_keys(BatchScene& scene) try {
  if (!scene.input) return;
  const std::vector<io::StoredFile>& inputs = scene.input->files;
  scene.keys = {cache_.key_of_files(inputs), "", model_key_, "", ""};
  // A product that was unpacked or packed after it was mapped is still the same.
  const bool is_archive = scene.input->form == io::FoundScene::Form::archive;
  const auto is_older = [&](const io::StoredFile& file) {
    return scene.record &&
           std::chrono::duration<double>(file.changed.time_since_epoch()).count() < scene.record->finished_at;
  };
  if (scene.record && scene.record->from_archive != is_archive && std::ranges::all_of(inputs, is_older))
    scene.keys.input = scene.record->keys.input;

  Record settings = Record::object();
  Record outputs = Record::object();
  for (auto [option, values] : scene.settings) {
    for (std::string& value : values) {
      if (!names_a_file(option, value)) continue;
      const std::vector<io::StoredFile> files = files_of(value);
      value = cache_.key_of_files(files);
      if (may_be_arriving(files, options_.settle_seconds))
        scene.set(Status::arriving, std::format("{} changed a moment ago.", files.front().path));
    }
    if (option == "mask") scene.keys.mask = values.front();
    if (!decides_nothing(option)) (shapes_only_outputs(option) ? outputs : settings)[option] = values;
  }
  scene.keys.settings = key_of(settings);
  scene.keys.outputs = key_of(outputs);
} catch (const InputError& failure) {
  scene.set(Status::failed, failure.what());
}

void Inventory::check_cloud(BatchScene& scene) const {
  if (!scene.record || scene.record->cloud_percent <= options_.most_cloud_percent.value_or(100)) return;
  scene.set(Status::skipped,
            std::format("It is {:.1f}% cloud, which is over the --max-cloud.", scene.record->cloud_percent));
  scene.unwanted = true;
}

std::string Inventory::attempt_key(const BatchScene& scene) const {
  return key_of({scene.keys.answer(), options_.most_cloud_percent.value_or(100)});
}

void Inventory::look_again(BatchScene& scene) const {
  scene.record = folder_.read_scene(scene.id);
  const auto is_recent = [&](double time) {
    return !options_.overwrite || options_.stage == BatchOptions::Stage::region || time >= started_at_;
  };
  if (scene.record && scene.record->keys == scene.keys && is_recent(scene.record->finished_at) &&
      folder_.has_all_files(scene.id, *scene.record)) {
    scene.set(Status::unchanged);
    check_cloud(scene);
    return;
  }
  scene.set(Status::pending);
  const Record stored = read_record(folder_.setback(scene.id));
  const Setback setback = stored.is_null() ? Setback{} : stored.get<Setback>();
  if (setback.key != attempt_key(scene)) return;
  if (setback.too_cloudy && is_recent(setback.at)) scene.set(Status::skipped, setback.reason);
  // A failure may have had a passing cause, so each run has one try.
  if (!setback.too_cloudy && (setback.at >= started_at_ || options_.stage == BatchOptions::Stage::region))
    scene.set(Status::failed, setback.reason);
}

bool Inventory::is_unchanged(const BatchScene& scene) const {
  std::vector<io::StoredFile> files = model_files_;
  if (scene.input) std::ranges::copy(scene.input->files, std::back_inserter(files));
  for (const std::string& path : paths_in(scene.settings)) {
    if (option_files_.contains(path)) std::ranges::copy(option_files_.at(path), std::back_inserter(files));
  }
  return std::ranges::all_of(files, is_as_it_was);
}

void Inventory::check_model() const {
  if (!std::ranges::all_of(model_files_, is_as_it_was))
    throw Error("{} changed during the run. The next run will use it.", options_.model.path);
}

RegionRequest Inventory::region_request() {
  check_model();
  for (const std::string& id : folder_.scene_ids()) {
    const auto place = std::ranges::lower_bound(scenes(), id, {}, &BatchScene::id);
    if (place != scenes().end() && place->id == id) continue;
    if (const auto record = folder_.read_scene(id))
      scenes().insert(place, {.id = id, .date = record->date, .corners = record->corners, .status = Status::unchanged});
  }
  RegionRequest request{options_.region,     clip_key_, zones_key_, model_key_,
                        options_.model.path, contract_, {},         options_.given};
  for (BatchScene& scene : scenes()) {
    scene.record = folder_.read_scene(scene.id);
    const bool out_of_season = options_.dates && scene.date.empty();
    const bool usable =
        scene.record && scene.record->keys.model == model_key_ && scene.status != Status::skipped && !out_of_season;
    const bool has_reason = scene.status == Status::failed || scene.status == Status::skipped;
    if (!usable && !has_reason) continue;
    request.scenes.push_back({scene.id, scene.date, has_reason ? to_string(scene.status) : "mapped",
                              has_reason ? scene.reason : "", scene.corners, usable ? &*scene.record : nullptr});
  }
  return request;
}

}  // namespace cropmap::pipeline
