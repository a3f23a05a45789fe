#pragma once

#include <filesystem>

namespace cropmap::io {

/// A new hidden folder in `parent`. It goes when this object does, or, after a crash, when the next one comes.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace cropmap::io
