#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/grid.h"
#include "core/legend.h"

// A map's rasters, each as a COG or as a VRT of several.
namespace cropmap::io {

template <typename Pixel>
class CogWriter;

enum class Layer : std::uint8_t { classes, confidence, source };

constexpr std::array kLayers{Layer::classes, Layer::confidence, Layer::source};

/// The nodata of the source layer, which is UInt16.
constexpr std::uint16_t kNoSource = 65535;
/// The metadata item that holds `LayerHeader::run`.
constexpr const char* kRunKey = "CROPMAP_RUN";

/// The name of its files, without an extension.
std::string name_of(Layer layer);

struct LayerHeader {
  Grid grid;
  Legend legend;
  bool simulated = false;
  /// Tells the layers of one map from those of others.
  std::string run;
  std::vector<std::string> creation_overrides;

  /// The same with Zstandard in place of Deflate, unless the overrides say otherwise. That is several times as fast,
  /// but fewer programs read it.
  LayerHeader for_speed() const;
};

template <typename Pixel>
class LayerWriter {
 public:
  LayerWriter(const std::filesystem::path& path, Layer layer, const LayerHeader& header);
  LayerWriter(const LayerWriter&) = delete;
  LayerWriter& operator=(const LayerWriter&) = delete;
  ~LayerWriter();

  /// Every pixel must be written exactly once, in any order. What lies beyond the grid is left out.
  void write(const Window& window, std::span<const Pixel> pixels);
  void finish();

 private:
  std::unique_ptr<CogWriter<Pixel>> writer_;
};

/// Throws an InputError unless the COG driver knows each KEY=VALUE.
void check_layer_options(const std::vector<std::string>& creation_overrides);

struct LayerPart {
  /// Relative to the VRT.
  std::string path;
  Window window;
};

/// `overview` is a coarse raster of the same ground, or empty.
std::string virtual_layer(Layer layer, const LayerHeader& header, const std::vector<LayerPart>& parts,
                          const std::string& overview);

}  // namespace cropmap::io
