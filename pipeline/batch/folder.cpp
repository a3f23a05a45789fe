#include "pipeline/batch/folder.h"

#include <fstream>

#include "core/error.h"
#include "io/file_lock.h"
#include "io/locations.h"
#include "io/staging.h"
#include "pipeline/map_files.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kState = ".batch";

bool has_file(const fs::path& folder, const SceneRecord& record, const std::string& name) {
  std::error_code missing;
  return record.sizes.contains(name) && fs::file_size(folder / name, missing) == record.sizes.at(name);
}

}  // namespace

BatchFolder::BatchFolder(const Path& root, bool overwrite) : root_(io::full_path(root)), state_(root_ / kState) {
  if (io::is_remote(root_)) throw InputError("-o takes a folder on a disk or a shared file system, not {}.", root);
  if (fs::exists(root_) && !fs::is_directory(root_))
    throw InputError("{} is a file, so it cannot hold the output.", root);
  std::vector<std::string> replaced = files_for({}, true);
  replaced.insert(replaced.end(), {"classes.vrt", "confidence.vrt", "source.vrt", "scenes.csv", "status.csv"});
  const auto file = std::ranges::find_if(replaced, [&](const std::string& name) { return fs::exists(root_ / name); });
  const bool has_folders = !scene_ids().empty() || !names_in(cells()).empty();
  // Asked last, since another run may be making it one just now.
  if (!is_one(root_)) {
    if (has_folders)
      throw InputError("{} has a folder named scenes or cells that no batch made. Choose another output.", root);
    if (file != replaced.end() && !overwrite)
      throw InputError("{} exists. Add --overwrite to replace it.", root / *file);
  }
  if (int version = 0; std::ifstream(state("format")) >> version && version > kFormatVersion) {
    throw InputError("{} is a batch folder of format {}, and this cropmap knows those up to {}. Upgrade it.", root,
                     version, kFormatVersion);
  }
}

bool BatchFolder::is_one(const Path& folder) {
  std::error_code ignored;
  return fs::is_directory(folder / kState, ignored);
}

void BatchFolder::create() const {
  for (const Path& folder : {editions(), claim(""), work(""), setback(""), scene(""), cells()}) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) throw Error("Cannot write in {}: {}", root_, failure.message());
  }
  if (fs::exists(state("format"))) return;
  io::replace_file(state("format"),
                   [](const Path& path) { io::write_file(path, std::format("{}\n", kFormatVersion)); });
}

std::vector<std::string> BatchFolder::scene_ids() const { return names_in(scene("")); }

std::vector<std::string> BatchFolder::ids_with_work() const { return names_in(work("")); }

std::optional<SceneRecord> BatchFolder::read_scene(const std::string& id) const {
  const Record stored = read_record(scene(id) / kSceneRecord);
  if (stored.is_null()) return std::nullopt;
  SceneRecord record = stored;
  if (!has_file(scene(id), record, kUnsieved) || !has_file(scene(id), record, kConfidence)) return std::nullopt;
  return record;
}

bool BatchFolder::has_all_files(const std::string& id, const SceneRecord& record) const {
  // Opening a GeoPackage in QGIS may change its size.
  return std::ranges::all_of(record.sizes, [&](const auto& file) { return fs::exists(scene(id) / file.first); });
}

void BatchFolder::install(const std::string& id) const {
  if (!fs::exists(ready(id))) return;
  std::optional<io::FileLock> lock;
  if (fs::exists(scene(id))) {
    lock.emplace(region_lock(), kInfinity);
    fs::remove_all(work(id) / "old");
    fs::rename(scene(id), work(id) / "old");
  }
  fs::rename(ready(id), scene(id));
  io::flush_to_disk(scene(""));
  lock.reset();
  fs::remove(setback(id));
  // On NFS, a file that a viewer has open cannot go yet.
  std::error_code later;
  fs::remove_all(work(id), later);
}

bool is_older(const fs::path& path, std::chrono::hours age) {
  std::error_code missing;
  const fs::file_time_type changed = fs::last_write_time(path, missing);
  return !missing && fs::file_time_type::clock::now() - changed > age;
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (const std::string name = entry.path().filename(); !name.starts_with('.')) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace cropmap::pipeline
