#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/class_block.h"
#include "core/legend.h"
#include "core/runs.h"
#include "core/source.h"

namespace cropmap::io {

class CogWriter;

/// The metadata item that holds `Options::run`.
constexpr const char* kRunKey = "CROPMAP_RUN";

/// Writes a map's class raster, its confidence raster or both.
class MapRasterWriter {
 public:
  struct Options {
    std::optional<std::filesystem::path> classes;
    std::optional<std::filesystem::path> confidence;
    /// Tells the rasters of one scene and model from others.
    std::string run;
    std::vector<std::string> creation_overrides;
  };

  MapRasterWriter(const Options& options, const SourceInfo& scene, const Legend& legend);
  MapRasterWriter(const MapRasterWriter&) = delete;
  MapRasterWriter& operator=(const MapRasterWriter&) = delete;
  ~MapRasterWriter();

  /// The blocks cover the grid once, in any order.
  void write_confidence(const ClassBlock& block);
  /// Takes the next row, from the top down.
  void write_classes(const RunRow& runs);
  void finish();

 private:
  void flush_classes();

  std::unique_ptr<CogWriter> classes_;
  std::unique_ptr<CogWriter> confidence_;
  Window held_;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace cropmap::io
