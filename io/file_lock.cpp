#include "io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

#include "core/error.h"
#include "core/progress.h"

namespace cropmap::io {

FileLock::FileLock(const std::filesystem::path& path, double patience_seconds)
    : descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw Error("Could not write {}: {}", path, std::generic_category().message(errno));
  for (const Stopwatch clock;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    held_ = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    const int error = errno;
    if (held_ || (error == EWOULDBLOCK && clock.seconds() >= patience_seconds)) return;
    if (error == EWOULDBLOCK && !stop_requested()) continue;
    ::close(descriptor_);
    throw_if_stop_requested();
    throw Error("Could not lock {}: {}. The file system must support flock.", path,
                std::generic_category().message(error));
  }
}

FileLock::~FileLock() { ::close(descriptor_); }

}  // namespace cropmap::io
