#include "io/staging.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>

#include "core/error.h"
#include "core/progress.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScratchPrefix = ".cropmap-scratch-";

std::string system_message() { return std::generic_category().message(errno); }

/// A live run holds a lock on its scratch folder, which the kernel drops when the run dies.
void sweep_abandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(kScratchPrefix)) continue;
    // An empty folder may be so new that its owner has yet to lock it.
    const auto age = fs::file_time_type::clock::now() - entry.last_write_time(ignored);
    if (fs::is_empty(entry, ignored) && age < std::chrono::minutes(1)) continue;
    const int descriptor = ::open(entry.path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) continue;
    if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry, ignored);
    ::close(descriptor);
  }
}

void flush_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && ::fsync(descriptor) == 0;
  const std::string reason = system_message();
  if (descriptor >= 0) ::close(descriptor);
  if (!flushed) throw Error("Could not write {}: {}", path.filename(), reason);
}

void check_replaceable(const fs::path& target, bool overwrite, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) throw InputError("{} is a folder. Give -o the name of a file.", target);
  if (!fs::exists(target, ignored)) return;
  if (!fs::is_regular_file(target, ignored))
    throw InputError("{} is not an ordinary file. Choose another output.", target);
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, target, ignored)) throw InputError("{} is also an input. Choose another output.", target);
  }
  if (!overwrite) throw InputError("{} exists. Add --overwrite to replace it.", target);
}

}  // namespace

Staging::Staging(const fs::path& folder, std::vector<std::string> names, bool overwrite,
                 const std::vector<fs::path>& inputs)
    : folder_(folder.empty() ? "." : folder), names_(std::move(names)) {
  for (const std::string& name : names_) check_replaceable(folder_ / name, overwrite, inputs);
  // The destination is made only on success, so a failed run leaves nothing at all.
  fs::path parent = fs::absolute(folder_);
  std::error_code ignored;
  while (!fs::exists(parent, ignored)) parent = parent.parent_path();
  if (!fs::is_directory(parent)) throw InputError("{} is a file, so it cannot hold the output.", parent);
  sweep_abandoned(parent);
  std::string pattern = parent / (std::string(kScratchPrefix) + "XXXXXX");
  if (::mkdtemp(pattern.data()) == nullptr) throw InputError("Cannot write in {}: {}", parent, system_message());
  scratch_ = pattern;
  lock_ = ::open(scratch_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  ::flock(lock_, LOCK_EX);
}

Staging::Staging(const fs::path& file, bool overwrite, const std::vector<fs::path>& inputs)
    : Staging(file.parent_path(), {file.filename()}, overwrite, inputs) {
  if (!file.has_filename()) throw InputError("'{}' is not the name of a file.", file);
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
  ::close(lock_);
}

void Staging::commit() const {
  for (const std::string& name : names_) flush_to_disk(path(name));
  throw_if_stop_requested();
  fs::create_directories(folder_);
  for (const std::string& name : names_) {
    // GDAL, QGIS and SQLite would apply these companions of the old file to the new one.
    for (const char* suffix : {".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal"})
      fs::remove(folder_ / (name + suffix));
    fs::rename(path(name), folder_ / name);
    const std::string companion = name + ".aux.xml";
    if (fs::exists(path(companion))) fs::rename(path(companion), folder_ / companion);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw Error("Could not write {}: {}", path.filename(), system_message());
}

}  // namespace cropmap::io
