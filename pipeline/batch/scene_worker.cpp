#include "pipeline/batch/scene_worker.h"

#include "io/digest.h"
#include "io/locations.h"
#include "io/scratch_folder.h"
#include "pipeline/batch/folder.h"
#include "pipeline/map_files.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

class LineProgress final : public Progress {
 public:
  explicit LineProgress(std::ostream& out) : out_(out) {}

  void tell(const char* kind, const Record& value) { out_ << as_text({{kind, value}}, -1) << std::flush; }
  void warn(const std::string& message) override { tell("warning", message); }
  void advance(const std::string& task, double fraction) override {
    if (since_told_.seconds() < 0.5) return;
    since_told_ = {};
    tell("done", task == "Mapping" ? fraction : 0);
  }

 private:
  std::ostream& out_;
  Stopwatch since_told_;
};

}  // namespace

void map_for_batch(MapOptions options, const std::vector<std::string>& to_fetch, std::ostream& out) {
  LineProgress progress(out);
  // If the parent is gone already, this ends the process.
  progress.tell("done", 0);
  std::optional<io::ScratchFolder> scratch;
  if (!to_fetch.empty()) {
    const fs::path remote = options.scene.path;
    const fs::path folder =
        scratch.emplace(options.scene.scratch.empty() ? fs::temp_directory_path() : fs::path(options.scene.scratch))
            .path();
    const bool is_file = std::ranges::count(to_fetch, options.scene.path) > 0;
    options.scene.path = folder / remote.filename();
    if (!is_file) fs::create_directory(options.scene.path);
    for (const fs::path file : to_fetch) {
      io::download(file, (is_file ? folder : fs::path(options.scene.path)) / file.filename());
      progress.tell("done", 0);
    }
  }
  SceneRecord record;
  std::size_t recalled = 0;
  if (options.batch) {
    options.batch->tell = [&](const PartOfBatch::Answer& answer) {
      record.grid = answer.grid;
      record.outline = answer.outline;
      record.tag = answer.tag;
      recalled = answer.tiles_recalled;
    };
  }
  try {
    const Report report = map(options, progress);
    if (record.outline.empty()) throw TooCloudy("{} has no observed ground.", options.scene.path);
    const fs::path& folder = options.output.path;
    record.stamp = key_of({io::sha256_of_file(folder / kUnsieved), io::sha256_of_file(folder / kConfidence)});
    record.observed_ha = report["totals"]["mapped_ha"];
    record.cloud_percent = report.value(Report::json_pointer("/details/clouds/cloud_percent"), 0.0);
    record.simulated = report["simulated"];
    record.controlled = report.contains(Report::json_pointer("/details/geometry/bias_m"));
    for (const std::string& name : names_in(folder)) record.sizes[name] = fs::file_size(folder / name);
    progress.tell("recalled", recalled);
    progress.tell("record", record);
  } catch (const TooCloudy& refusal) {
    progress.tell("too_cloudy", refusal.what());
  }
}

}  // namespace cropmap::pipeline
