#include "io/scratch_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>

#include "core/error.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScratchPrefix = ".cropmap-scratch-";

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

}  // namespace

ScratchFolder::ScratchFolder(const fs::path& parent) {
  sweep_abandoned(parent);
  std::string pattern = fs::absolute(parent) / (std::string(kScratchPrefix) + "XXXXXX");
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw InputError("Cannot write in {}: {}", parent, std::generic_category().message(errno));
  }
  path_ = pattern;
  lock_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  ::flock(lock_, LOCK_EX);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  ::close(lock_);
}

}  // namespace cropmap::io
