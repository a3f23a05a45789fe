#pragma once

#include <optional>

#include "core/class_block.h"
#include "core/runs.h"
#include "io/layer_files.h"

namespace cropmap::io {

/// Writes a map's class raster, its confidence raster or both.
class MapRasterWriter {
 public:
  using Path = std::optional<std::filesystem::path>;

  MapRasterWriter(const Path& classes, const Path& confidence, const LayerHeader& header);

  /// The blocks cover the grid once, in any order.
  void write_confidence(const ClassBlock& block);
  /// Takes the next row, from the top down.
  void write_classes(const RunRow& runs);
  void finish();

 private:
  void flush_classes();

  std::optional<LayerWriter<std::uint8_t>> classes_;
  std::optional<LayerWriter<std::uint8_t>> confidence_;
  Window held_;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace cropmap::io
