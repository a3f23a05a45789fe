#pragma once

#include <filesystem>

namespace cropmap::io {

/// A lock that the kernel drops when its last holder ends, however that happens.
class FileLock {
 public:
  /// Makes the file if need be, and tries for up to `patience_seconds`.
  FileLock(const std::filesystem::path& path, double patience_seconds);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  bool held() const { return held_; }
  /// A child process that inherits this holds the lock too.
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  bool held_ = false;
};

}  // namespace cropmap::io
