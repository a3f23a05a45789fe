#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/class_block.h"
#include "core/legend.h"
#include "core/source.h"

namespace cropmap::io {

class CogWriter;

/// Writes a map's class raster, its confidence raster or both, from blocks that cover the grid once.
class MapRasterWriter {
 public:
  struct Paths {
    std::optional<std::filesystem::path> classes;
    std::optional<std::filesystem::path> confidence;
  };

  MapRasterWriter(const Paths& paths, const SourceInfo& scene, const Legend& legend,
                  const std::vector<std::string>& creation_overrides);
  MapRasterWriter(const MapRasterWriter&) = delete;
  MapRasterWriter& operator=(const MapRasterWriter&) = delete;
  ~MapRasterWriter();

  void write(const ClassBlock& block);
  void finish();

 private:
  std::unique_ptr<CogWriter> classes_;
  std::unique_ptr<CogWriter> confidence_;
};

/// The legend that MapRasterWriter stored in a class raster; empty for a raster from elsewhere.
Legend read_map_legend(const std::string& path);

}  // namespace cropmap::io
