#include "pipeline/batch/scene_runner.h"

#include <oneapi/tbb/task_arena.h>

#include <csignal>
#include <future>
#include <numeric>
#include <regex>

#include "core/error.h"
#include "inference/device.h"
#include "inference/torch/torch_module.h"
#include "io/file_lock.h"
#include "io/staging.h"
#include "pipeline/batch/child_process.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using Form = io::FoundScene::Form;

bool tells_of_a_full_disk(const std::string& reason) {
  static const std::regex pattern("disk is full|No space left|quota exceeded|File too large");
  return std::regex_search(reason, pattern);
}

std::vector<Point> corners_of(const SceneRecord& record) {
  const io::Reprojection to_degrees(record.grid.crs, io::geographic_crs());
  std::vector<Point> corners = record.outline;
  for (Point& corner : corners) corner = to_degrees.forward(record.grid.transform(corner));
  return corners;
}

class SceneRunner {
 public:
  SceneRunner(const std::vector<BatchScene*>& scenes, const BatchOptions& options, const BatchFolder& folder,
              const Inventory& inventory, RunLog& log)
      : scenes_(scenes),
        options_(options),
        folder_(folder),
        inventory_(inventory),
        log_(log),
        devices_(devices_for(options)),
        done_(scenes.size()) {
    devices_.resize(std::min(devices_.size(), scenes.size()));
  }

  bool run() {
    const int threads = tbb::this_task_arena::max_concurrency();
    const auto at_once = static_cast<int>(devices_.size());
    // The last ones get more than their share, since the others' cores are about to fall idle.
    const auto share = [&](std::size_t index) {
      return index + devices_.size() < scenes_.size() ? divide_up(threads, at_once) : threads;
    };
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> slots;
    slots.reserve(devices_.size());
    for (const std::string& device : devices_) {
      slots.push_back(std::async(std::launch::async, [&] {
        for (std::size_t index = next++; index < scenes_.size(); index = next++)
          take_turn(index, {device, share(index), false});
      }));
    }
    for (std::future<void>& slot : slots) slot.get();
    for (std::size_t index = 0; index < scenes_.size(); ++index) {
      const Status status = scenes_[index]->status;
      if (status == Status::claimed || status == Status::pending) take_turn(index, {devices_.front(), threads, true});
    }
    return disk_was_full_;
  }

 private:
  struct Turn {
    std::string device;
    int threads = 1;
    /// A scene gets a second turn, alone, if it was killed or another run had it.
    bool is_last = false;
  };

  void take_turn(std::size_t index, const Turn& turn) {
    throw_if_stop_requested();
    inventory_.check_model();
    BatchScene& scene = *scenes_[index];
    // The children of a run that was just killed take a moment to go.
    const io::FileLock claim(folder_.claim(scene.id), turn.is_last ? 1 : 0);
    if (!claim.held()) {
      scene.set(Status::claimed, "Another run is mapping it.");
      return;
    }
    const Stopwatch clock;
    try {
      folder_.install(scene.id);
      inventory_.look_again(scene);
      if (scene.status != Status::pending) {
        advance(index, 1);
        return;
      }
      map(index, turn, claim);
    } catch (const std::exception& failure) {
      throw_if_stop_requested();
      scene.set(Status::failed, failure.what());
    }
    scene.seconds = clock.seconds();
    if (scene.status == Status::pending) return;
    if (scene.status != Status::mapped) note_setback(scene);
    log_.scene_ended(scene);
    advance(index, 1);
  }

  std::vector<std::string> words_for(const BatchScene& scene, const io::FoundScene& input, const Turn& turn,
                                     const fs::path& work) const {
    Settings settings = scene.settings;
    settings.insert({{"output", {work / "map"}},
                     {"checkpoint-folder", {work}},
                     {"device", {turn.device}},
                     {"threads", {std::to_string(turn.threads)}},
                     {"quiet", {}}});
    if (scene.record && scene.record->keys.answer() == scene.keys.answer() && !options_.overwrite)
      settings.insert({{"earlier", {folder_.scene(scene.id)}}, {"earlier-tag", {scene.record->tag}}});
    if (io::is_remote(input.path) && (input.form == Form::delivery || input.form == Form::band_files))
      std::ranges::transform(input.files, std::back_inserter(settings["fetch"]), &io::StoredFile::path);
    std::vector<std::string> words{kThisProgram, "batch-scene", input.path};
    std::ranges::move(as_words(settings), std::back_inserter(words));
    return words;
  }

  void map(std::size_t index, const Turn& turn, const io::FileLock& claim) {
    BatchScene& scene = *scenes_[index];
    if (!scene.input) return;
    const io::FoundScene& input = *scene.input;
    const fs::path work = folder_.work(scene.id) / scene.keys.answer();
    if (!fs::exists(work)) fs::remove_all(folder_.work(scene.id));
    fs::create_directories(work);
    fs::remove_all(work / "map");

    Record told = Record::object();
    const auto take_line = [&](const std::string& line) {
      const Record message = Record::parse(line, nullptr, false);
      if (!message.is_object()) return false;
      if (message.contains("done")) advance(index, message["done"]);
      if (message.contains("warning")) log_.warn(message["warning"]);
      told.update(message);
      return true;
    };
    const Stopwatch clock;
    const auto ending = ChildProcess{words_for(scene, input, turn, work), "", take_line, claim.descriptor(),
                                     60 * options_.stall_minutes}
                            .run();
    if (ending.signal == SIGKILL && !ending.stalled && !turn.is_last) return;
    if (!inventory_.is_unchanged(scene)) {
      scene.set(Status::arriving, "One of its files changed while it was being mapped.");
    } else if (!ending.succeeded()) {
      scene.set(Status::failed, ending.reason());
    } else if (told.contains("too_cloudy")) {
      scene.set(Status::skipped, told["too_cloudy"]);
    } else {
      keep(scene, told, clock.seconds() / static_cast<double>(turn.is_last ? 1 : devices_.size()), work);
    }
  }

  void keep(BatchScene& scene, const Record& told, double machine_seconds, const fs::path& work) const {
    SceneRecord record = told.at("record");
    record.path = scene.path();
    record.from_archive = scene.input && scene.input->form == Form::archive;
    record.identity = scene.identity;
    record.date = scene.date;
    record.corners = corners_of(record);
    record.keys = scene.keys;
    record.finished_at = seconds_now();
    if (told["recalled"] == 0) {
      record.machine_seconds = machine_seconds;
    } else {
      log_.event("info", "resumed", {{"scene", scene.id}, {"tiles", told["recalled"]}});
    }
    write_record(work / "map" / BatchFolder::kSceneRecord, record);
    io::flush_folder(work / "map");
    fs::rename(work / "map", folder_.ready(scene.id));
    for (const fs::path& parent : {folder_.work(scene.id), folder_.work("")}) io::flush_to_disk(parent);
    folder_.install(scene.id);
    scene.record = record;
    scene.set(Status::mapped);
  }

  void note_setback(const BatchScene& scene) try {
    const Record before = read_record(folder_.setback(scene.id));
    if (tells_of_a_full_disk(scene.reason) && (before.is_null() || !tells_of_a_full_disk(before["reason"])))
      disk_was_full_ = true;
    const bool may_carry_on = scene.status == Status::failed && !tells_of_a_full_disk(scene.reason);
    if (!may_carry_on && !fs::exists(folder_.ready(scene.id))) fs::remove_all(folder_.work(scene.id));
    if (scene.status == Status::arriving) return;
    replace_record(folder_.setback(scene.id), Setback{inventory_.attempt_key(scene), scene.status == Status::skipped,
                                                      scene.reason, seconds_now()});
  } catch (const std::exception& failure) {
    log_.warn(failure.what());
  }

  void advance(std::size_t index, double fraction) {
    const std::scoped_lock lock(mutex_);
    done_[index] = std::max(done_[index], fraction);
    log_.advance("Mapping scenes",
                 std::accumulate(done_.begin(), done_.end(), 0.0) / static_cast<double>(done_.size()));
  }

  const std::vector<BatchScene*>& scenes_;
  const BatchOptions& options_;
  const BatchFolder& folder_;
  const Inventory& inventory_;
  RunLog& log_;
  std::vector<std::string> devices_;
  std::mutex mutex_;
  std::vector<double> done_;
  std::atomic<bool> disk_was_full_ = false;
};

}  // namespace

std::vector<std::string> devices_for(const std::string& wanted, int gpus, std::optional<int> jobs, int threads) {
  const bool all_gpus = gpus > 0 && (wanted == "auto" || wanted == "cuda");
  const int usual = wanted.starts_with("cuda:") ? 1 : std::clamp(threads / 4, std::min(threads, 2), 4);
  std::vector<std::string> devices(jobs.value_or(all_gpus ? gpus : usual), wanted == "auto" ? "cpu" : wanted);
  for (int slot = 0; all_gpus && slot < std::ssize(devices); ++slot)
    devices[slot] = std::format("cuda:{}", slot % gpus);
  return devices;
}

std::vector<std::string> devices_for(const BatchOptions& options) {
  int gpus = inference::choose_device(options.device).cuda_index ? 1 : 0;
  if (gpus > 0) gpus = inference::torch_module().gpu_count().value_or(0);
  return devices_for(options.device, gpus, options.jobs, tbb::this_task_arena::max_concurrency());
}

bool map_scenes(const std::vector<BatchScene*>& scenes, const BatchOptions& options, const BatchFolder& folder,
                const Inventory& inventory, RunLog& log) {
  return !scenes.empty() && SceneRunner(scenes, options, folder, inventory, log).run();
}

}  // namespace cropmap::pipeline
