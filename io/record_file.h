#pragma once

#include <cstddef>
#include <filesystem>

#include "io/scratch_folder.h"

namespace cropmap::io {

/// Scratch space on disk for records of one size, which any thread may write or read.
class RecordFile {
 public:
  /// Throws an Error if `parent` has no room for them.
  RecordFile(const std::filesystem::path& parent, std::size_t record_bytes, std::size_t count);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile();

  void write(std::size_t index, const void* record) const;
  void read(std::size_t index, void* record) const;

 private:
  ScratchFolder folder_;
  std::size_t record_bytes_;
  int descriptor_ = -1;
};

}  // namespace cropmap::io
