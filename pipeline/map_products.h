#pragma once

#include "io/map_rasters.h"
#include "pipeline/analysis/polygons.h"
#include "pipeline/report/preview.h"
#include "postprocess/class_areas.h"
#include "postprocess/mosaic/outline.h"
#include "postprocess/sieve.h"
#include "tiling/row_assembler.h"

namespace cropmap::pipeline {

/// Takes a map's blocks as the network finishes them, merges its small patches, and feeds the same rows to the raster,
/// the polygons, the areas and the preview.
class MapProducts {
 public:
  struct Wanted {
    io::MapRasterWriter::Path classes;
    io::MapRasterWriter::Path confidence;
    /// Only without a clip.
    io::MapRasterWriter::Path unsieved;
    io::LayerHeader header;
    std::optional<std::filesystem::path> fields;
    /// The imagery's statistics, if the report's pictures are wanted.
    std::vector<BandStatistics> pictures;
    /// Whether blocks have classes that are clipped away.
    bool clipped = false;
  };

  /// The blocks cover `frame`. Patches merge before a clip is applied, so a field that it cuts keeps its class.
  MapProducts(const Wanted& wanted, const SourceInfo& map, const Window& frame, const Legend& legend,
              const PixelAreas& areas, const Cleanup& cleanup);

  /// Row of tiles by row of tiles.
  void add(const ClassBlock& block);
  /// From any thread.
  void add_imagery(const Block& block);
  /// Null if no pictures are wanted.
  Preview* preview() { return preview_ ? &*preview_ : nullptr; }
  void finish();

  // These hold once it is finished.
  const postprocess::ClassAreas& census() const { return census_; }
  std::int64_t low_confidence_pixels() const { return low_confidence_pixels_; }
  const Report& polygon_counts() const { return polygon_counts_; }
  const Pictures& pictures() const { return pictures_; }
  std::vector<Point> outline() const { return outline_.corners(); }

 private:
  void add_raw_row(std::span<const std::uint8_t> classes, std::span<const std::uint8_t> confidence);
  RunRow within_clip(const RunRow& runs);
  void add_merged_row(RunRow runs);

  Window window_;
  Window frame_;
  bool clipped_;
  const Legend& legend_;
  const PixelAreas& areas_;
  io::MapRasterWriter rasters_;
  io::MapRasterWriter unsieved_;
  postprocess::ObservedOutline outline_;
  std::optional<FieldFile> fields_;
  std::optional<Preview> preview_;
  postprocess::Sieve sieve_;
  tiling::RowAssembler rows_;
  int raw_row_;
  int merged_row_;
  /// Of the rows that the sieve holds, if they are to be clipped.
  std::deque<std::vector<std::uint8_t>> confidences_;
  postprocess::ClassAreas census_;
  std::int64_t low_confidence_pixels_ = 0;
  Report polygon_counts_{{"polygons", nullptr}, {"vertices", nullptr}};
  Pictures pictures_;
};

}  // namespace cropmap::pipeline
