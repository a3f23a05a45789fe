#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "core/block.h"
#include "io/gdal.h"
#include "io/plain_rows.h"

namespace cropmap::io {

/// Reads one file from many threads. A GDAL handle serves one thread at a time and caches blocks for itself alone, so
/// each vertical lane of the file belongs to one handle: lanes decode in parallel, and no block is decoded twice.
class RasterReader {
 public:
  /// Messages call the file `name`.
  RasterReader(const std::string& path, std::string name);

  const std::string& name() const { return name_; }
  /// For metadata, while no other thread reads.
  GDALDataset& dataset() const { return *handles_.front().dataset; }

  /// The stored numbers of the bands, which count from 1. The mask is the file's own if it has one, else all valid.
  Block read(const Window& window, const std::vector<int>& band_numbers) const;

  /// The same in numbers of any `type`, band after band. The mask, unless `valid` is null, is written only if the file
  /// has one, and is not 0 where a pixel is valid.
  void read_into(const Window& window, const std::vector<int>& band_numbers, GDALDataType type, void* values,
                 std::uint8_t* valid) const;

 private:
  struct Handle {
    std::mutex mutex;
    Dataset dataset;
  };

  void refuse_if_truncated() const;

  std::string path_;
  std::string name_;
  std::unique_ptr<PlainRows> plain_rows_;
  mutable std::vector<Handle> handles_;
  int lane_width_ = 0;
  bool has_mask_ = false;
};

}  // namespace cropmap::io
