#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/legend.h"
#include "core/runs.h"
#include "core/source.h"

namespace cropmap::io {

class RasterReader;

struct ClassRows {
  Window window;
  std::vector<RunRow> rows;
  /// Row-major; empty if the map has none.
  std::vector<std::uint8_t> confidence;
};

struct ClassRasterOptions {
  std::string path;
  /// A legend file, in place of the raster's own names and colours.
  std::string classes{};
  /// Empty for the confidence.tif that was written with it, if any.
  std::string confidence{};
};

/// Any one-band raster of 32-bit whole numbers as a class map. It reads from any thread.
class ClassRaster {
 public:
  explicit ClassRaster(const ClassRasterOptions& options);
  ClassRaster(const ClassRaster&) = delete;
  ClassRaster& operator=(const ClassRaster&) = delete;
  ~ClassRaster();

  const SourceInfo& info() const { return info_; }
  const Grid& grid() const { return info_.grid; }
  bool has_confidence() const { return confidence_ != nullptr; }
  /// Whether `map` wrote it, and so has merged its small patches already.
  bool cleaned() const { return cleaned_; }

  /// The classes that its legend lists, whether they occur or not; empty if it has none.
  const Legend& legend() const { return legend_; }
  /// For any value. One that nothing names is called by its number.
  MapClass describe(int value) const;
  /// Its legend, or else the classes that its category names or attribute table name.
  Legend named_classes() const;

  /// Whole rows that cover it from the top down, all as high as the first but the last.
  std::vector<Window> strips() const;
  /// `window` lies within the grid.
  ClassRows read(const Window& window) const;

 private:
  void open_confidence(const ClassRasterOptions& options);
  std::vector<RunRow> read_runs(const Window& window) const;

  std::unique_ptr<RasterReader> classes_;
  std::unique_ptr<RasterReader> confidence_;
  SourceInfo info_;
  Legend legend_;
  std::map<int, MapClass> described_;
  double nodata_ = NAN;
  bool holds_bytes_ = false;
  bool cleaned_ = false;
};

}  // namespace cropmap::io
