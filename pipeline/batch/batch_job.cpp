#include "pipeline/batch/batch_job.h"

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/file_lock.h"
#include "io/staging.h"
#include "pipeline/analysis/outputs.h"
#include "pipeline/batch/forecast.h"
#include "pipeline/batch/monitoring.h"
#include "pipeline/batch/scene_runner.h"
#include "pipeline/batch/slurm.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using Stage = BatchOptions::Stage;

constexpr int kSomeFailed = 3;

/// Why the map would lose a published scene's ground, other than by the user's choice; empty if it would not.
std::string loss_of(const BatchScene* scene, const Edition::Scene& published, const RegionRequest& request) {
  constexpr double kLeastKept = 0.95;
  if (scene == nullptr || !scene->record)
    return scene != nullptr && scene->unwanted ? "" : "its map under scenes/ is gone";
  if (scene->unwanted || published.number == 0) return "";
  if (scene->record->keys.model != request.model_key)
    return scene->input ? "it has no map by this model" : "another model mapped it, and its input is gone";
  if (std::ranges::none_of(request.scenes, [&](const SceneNote& note) { return note.record == &*scene->record; }))
    return "it no longer belongs";
  if (scene->record->keys.mask != published.mask || scene->record->observed_ha >= kLeastKept * published.observed_ha)
    return "";
  return std::format("it now shows {} of its {}", area_text(scene->record->observed_ha),
                     area_text(published.observed_ha));
}

class BatchRun {
 public:
  BatchRun(const BatchOptions& options, const BatchFolder& folder, RunLog& log)
      : options_(options), folder_(folder), log_(log), inventory_(options, folder, log), scenes_(inventory_.scenes()) {
    std::vector<std::string> kept;
    for (BatchScene& scene : scenes_) {
      if (scene.status == Status::kept) kept.push_back(scene.id);
      if (scene.status == Status::arriving && scene.reason.empty())
        scene.reason = "It changed a moment ago, so it is left for the next run.";
    }
    // Moving archives away is routine. Finding none at all may be an empty mount.
    if (kept.size() == scenes_.size()) {
      log.warn(std::format("No scene was found in {}. The {} that are mapped stay in the region, which keeps its map.",
                           listed(options.inputs), kept.size()));
    } else if (!kept.empty() && options.stage != Stage::scenes) {
      log.note(std::format("These scenes are no longer among the inputs, and stay in the region: {}.", listed(kept)));
    }
  }

  Report run() {
    if (options_.dry_run) {
      SlurmQueue(folder_, log_).mark(scenes_, false);
      report_["forecast"] = forecast(inventory_, options_, folder_);
    } else if (options_.slurm) {
      submit();
    } else {
      work_here();
    }
    return summary();
  }

  const Discovery& found() const { return inventory_.found(); }

 private:
  bool is_own(const BatchScene& scene) const {
    if (!options_.only_scenes.empty() && std::ranges::count(options_.only_scenes, scene.id) == 0) return false;
    return !options_.shard || (&scene - scenes_.data()) % (*options_.shard)[1] == (*options_.shard)[0];
  }

  std::vector<BatchScene*> own_pending() {
    std::vector<BatchScene*> pending;
    for (BatchScene& scene : scenes_) {
      if (scene.status == Status::pending && is_own(scene)) pending.push_back(&scene);
    }
    return pending;
  }

  void prepare() {
    for (const BatchScene& scene : scenes_) {
      if (is_own(scene) && (scene.status == Status::failed || scene.status == Status::arriving))
        log_.scene_ended(scene);
    }
    for (const auto& [path, reason] : found().unreadable)
      log_.event("error", "input", {{"path", path}, {"reason", reason}});
    if (options_.stage != Stage::scenes) inventory_.save_cache();
  }

  void submit() {
    prepare();
    const io::FileLock lock(folder_.submit_lock(), kInfinity);
    SlurmQueue queue(folder_, log_);
    queue.mark(scenes_, false);
    const std::vector<BatchScene*> pending = own_pending();
    if (pending.empty() && !queue.region_job().empty()) {
      report_.update({{"region", "queued"}, {"region_job", queue.region_job()}});
    } else if (const Edition edition = read_edition(folder_);
               pending.empty() && is_current(edition, inventory_.region_request())) {
      report_["region"] = "unchanged";
    } else {
      const Report jobs = queue.submit(pending, options_);
      queue.mark(scenes_, false);
      log_.event("info", "submitted", jobs);
      report_["region"] = "queued";
      report_.update(jobs);
    }
  }

  void work_here() {
    prepare();
    // A task that Slurm runs is itself the owner.
    if (options_.only_scenes.empty() && !own_pending().empty()) {
      const io::FileLock lock(folder_.submit_lock(), kInfinity);
      const SlurmQueue queue(folder_, log_);
      queue.mark(scenes_, options_.stage == Stage::region);
      queue.forget_if_ended();
    }
    const bool disk_was_full =
        options_.stage != Stage::region && map_scenes(own_pending(), options_, folder_, inventory_, log_);
    if (options_.stage == Stage::scenes) return;
    if (disk_was_full) {
      hold_back("The disk was full, so the region keeps its previous map.");
    } else if (std::ranges::count(scenes_, Status::claimed, &BatchScene::status) > 0) {
      report_["region"] = "left to another run";
    } else {
      const io::FileLock lock(folder_.region_lock(), kInfinity);
      update_region();
    }
  }

  bool is_current(const Edition& edition, const RegionRequest& request) const {
    return edition.key == request.key() && is_intact(edition, folder_);
  }

  void hold_back(const std::string& why) {
    report_["region"] = "held back";
    log_.warn(why);
  }

  bool would_shrink(const Edition& earlier, const RegionRequest& request) {
    std::vector<std::string> losses;
    for (const auto& [id, published] : earlier.scenes) {
      const auto scene = std::ranges::lower_bound(scenes_, id, {}, &BatchScene::id);
      const std::string loss =
          loss_of(scene != scenes_.end() && scene->id == id ? &*scene : nullptr, published, request);
      if (!loss.empty()) losses.push_back(std::format("{} ({})", id, loss));
    }
    if (losses.empty() || options_.allow_shrink) return false;
    hold_back(
        std::format("The region keeps its previous map, since a new one would lose the ground of {}. To publish "
                    "regardless, add --allow-shrink.",
                    listed(losses)));
    return true;
  }

  void update_region() {
    Edition edition = read_edition(folder_);
    RegionRequest request = inventory_.region_request();
    for (BatchScene& scene : scenes_) {
      if (scene.status == Status::kept && scene.record && scene.record->keys.model != request.model_key)
        scene.set(Status::skipped, "Another model mapped it, and its input is gone.");
    }
    if (would_shrink(edition, request)) return;
    if (std::ranges::none_of(request.scenes, &SceneNote::record)) {
      report_["region"] = "no scene";
      if (!edition.key.empty()) hold_back("The region keeps its previous map, since a new one would have no scene.");
      return;
    }
    report_["region"] = "unchanged";
    if (!is_current(edition, request)) {
      const RegionResult result = publish_region(std::move(request), edition, folder_, log_);
      edition = result.edition;
      report_.update({{"region", "published"}, {"cells_written", result.cells_made}});
      log_.event("info", "published",
                 {{"scenes", edition.scenes.size()},
                  {"cells_written", result.cells_made},
                  {"hectares", edition.areas["totals"]["mapped_ha"]}});
    }
    for (BatchScene& scene : scenes_) {
      if (edition.scenes.contains(scene.id) && edition.scenes.at(scene.id).number == 0)
        scene.set(Status::failed, kMisplaced);
    }
    sweep(edition, folder_);
    report_.update(edition.areas);
    report_["files"] = edition.files;
  }

  Report summary() {
    Report counts;
    for (const char* status : kStatusNames) counts[status] = 0;
    Report rows = Report::array();
    for (std::size_t index = 0; Report& row : as_report(status_table(found()))) {
      const std::size_t own = index++;
      if (own < scenes_.size() && !is_own(scenes_[own])) continue;
      Report& count = counts[row["status"].get<std::string>()];
      count = count.get<int>() + 1;
      rows.push_back(std::move(row));
    }
    Report others = Report::array();
    for (const auto& [path, reason] : found().passed_over) others.push_back({{"path", path}, {"reason", reason}});
    const bool well = options_.dry_run || (counts["failed"] == 0 && report_["region"] != "held back");
    report_.update(
        {{"exit_code", well ? 0 : kSomeFailed}, {"counts", counts}, {"scenes", rows}, {"passed_over", others}});
    remove_secrets(report_);
    return report_;
  }

  const BatchOptions& options_;
  const BatchFolder& folder_;
  RunLog& log_;
  Inventory inventory_;
  std::vector<BatchScene>& scenes_;
  Report report_{{"output", options_.output}, {"region", nullptr}};
};

/// Finishes or removes what runs that were killed left behind.
void recover(const BatchFolder& folder) {
  constexpr std::chrono::days kLongestWait{7};
  for (const std::string& id : folder.ids_with_work()) {
    if (!fs::exists(folder.ready(id)) && !fs::exists(folder.work(id) / "old") &&
        !is_older(folder.work(id), kLongestWait))
      continue;
    const io::FileLock claim(folder.claim(id), 0);
    if (!claim.held()) continue;
    folder.install(id);
    std::error_code later;
    fs::remove_all(folder.work(id), later);
  }
}

/// These files are for people and tools that watch, and their failure is no reason to hide the run's own result.
void leave_file(const fs::path& path, const BatchOptions& options, RunLog& log,
                const std::function<void(const fs::path&)>& write) try {
  if (options.stage != Stage::scenes) io::replace_file(fs::absolute(path), write);
} catch (const std::exception& failure) {
  log.warn(failure.what());
}

void end_run(const Report& report, const BatchOptions& options, const BatchFolder& folder, RunLog& log) {
  Report details;
  for (const char* name : {"exit_code", "error", "region", "counts", "seconds"}) {
    if (report.contains(name)) details[name] = report[name];
  }
  log.event(report["exit_code"] == 0 ? "info" : "error", "end", details);
  if ((options.metrics.empty() && !BatchFolder::is_one(folder.root())) || report.value("region", Report()) == "queued")
    return;
  leave_file(options.metrics.empty() ? folder.root() / "metrics.prom" : options.metrics, options, log,
             [&](const fs::path& path) { io::write_file(path, metrics_text(report, read_edition(folder), folder)); });
}

}  // namespace

Report batch(const BatchOptions& options, Progress& user) {
  const Stopwatch clock;
  const BatchFolder folder(options.output, options.overwrite);
  RunLog log(user);
  if (options.dry_run) return BatchRun(options, folder, log).run();

  log.event("info", "start", {{"inputs", options.inputs}, {"options", options.given}});
  const auto open_log = [&] {
    if (!options.log.empty() || BatchFolder::is_one(folder.root()))
      log.open(options.log.empty() ? folder.root() / "log.jsonl" : options.log);
  };
  try {
    open_log();
    recover(folder);
    BatchRun run(options, folder, log);
    folder.create();
    open_log();
    Report report = run.run();
    leave_file(folder.root() / "status.csv", options, log,
               [&](const fs::path& path) { io::write_csv(path, status_table(run.found())); });
    report["seconds"] = clock.seconds();
    end_run(report, options, folder, log);
    return report;
  } catch (const std::exception& failure) {
    const int exit_code = dynamic_cast<const InputError*>(&failure) != nullptr ? 2 : 1;
    end_run({{"exit_code", exit_code}, {"error", failure.what()}, {"seconds", clock.seconds()}}, options, folder, log);
    throw;
  }
}

}  // namespace cropmap::pipeline
