#pragma once

#include <memory>
#include <vector>

#include "core/block.h"
#include "io/gdal.h"

namespace cropmap::io {

/// Reads windows of an uncompressed local file that is stored row after row, as satellite deliveries are. GDAL would
/// cache whole rows, thousands of them for one row of a rotated output, and serve one thread at a time.
class PlainRows {
 public:
  /// Null unless the file is of that kind.
  static std::unique_ptr<PlainRows> open(GDALDataset& dataset);

  PlainRows(GDALDataset::RawBinaryLayout layout, int descriptor)
      : layout_(std::move(layout)), descriptor_(descriptor) {}
  PlainRows(const PlainRows&) = delete;
  PlainRows& operator=(const PlainRows&) = delete;
  ~PlainRows();

  /// Fills the block's values from the bands, which count from 1. Returns false if the file cannot be read.
  bool read(const std::vector<int>& band_numbers, Block& block) const;

 private:
  GDALDataset::RawBinaryLayout layout_;
  int descriptor_;
};

}  // namespace cropmap::io
