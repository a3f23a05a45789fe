#pragma once

#include <filesystem>
#include <vector>

#include "core/picture.h"
#include "core/progress.h"
#include "io/record_file.h"

namespace cropmap::training {

/// Finds the copies of a photo in a set, though they be resized, compressed, flipped, turned, cropped or recoloured.
class DuplicateFinder {
 public:
  /// No side of a picture that is added may be longer.
  static constexpr int kSide = 256;

  DuplicateFinder(const std::filesystem::path& scratch, std::size_t count);

  /// From any thread.
  void add(std::size_t index, const Picture& picture);
  /// For each index, the lowest one that shows the same. One that was never added stands alone.
  std::vector<int> originals(Progress& progress) const;

 private:
  std::vector<std::pair<int, int>> candidates() const;

  io::RecordFile prints_;
  /// Of each photo's colours and of its layout; empty if it was never added.
  std::vector<std::array<std::vector<float>, 2>> summaries_;
};

}  // namespace cropmap::training
