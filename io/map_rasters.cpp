#include "io/map_rasters.h"

#include <oneapi/tbb/parallel_for_each.h>

#include <array>

#include "io/cog_writer.h"
#include "io/raster_legend.h"
#include "io/raster_metadata.h"

namespace cropmap::io {
namespace {

std::unique_ptr<CogWriter> create(const std::filesystem::path& path, const MapRasterWriter::Options& options,
                                  const SourceInfo& scene, const char* band, CogWriter::Overviews overviews) {
  auto writer = std::make_unique<CogWriter>(path, scene.grid, overviews, options.creation_overrides);
  SourceInfo info;
  info.bands = {{band}};
  info.simulated = scene.simulated;
  write_source_info(info, writer->dataset());
  writer->dataset().SetMetadataItem(kRunKey, options.run.c_str());
  return writer;
}

}  // namespace

MapRasterWriter::MapRasterWriter(const Options& options, const SourceInfo& scene, const Legend& legend)
    : held_{0, 0, scene.grid.width, 0} {
  if (options.classes) {
    classes_ = create(*options.classes, options, scene, "class", CogWriter::Overviews::mode);
    store_legend(legend, *classes_->dataset().GetRasterBand(1));
  }
  if (options.confidence) {
    confidence_ = create(*options.confidence, options, scene, "confidence", CogWriter::Overviews::mean);
    confidence_->dataset().GetRasterBand(1)->SetUnitType("%");
  }
}

MapRasterWriter::~MapRasterWriter() = default;

void MapRasterWriter::write_confidence(const ClassBlock& block) {
  if (confidence_) confidence_->write(block.window, block.confidence);
}

void MapRasterWriter::write_classes(const RunRow& runs) {
  constexpr int kRowsAtOnce = 32;
  if (!classes_) return;
  append_pixels(runs, pixels_);
  if (++held_.height == kRowsAtOnce) flush_classes();
}

void MapRasterWriter::flush_classes() {
  if (!held_.empty()) classes_->write(held_, pixels_);
  held_ = {0, held_.bottom(), held_.width, 0};
  pixels_.clear();
}

void MapRasterWriter::finish() {
  flush_classes();
  tbb::parallel_for_each(std::array{classes_.get(), confidence_.get()}, [](CogWriter* writer) {
    if (writer != nullptr) writer->finish();
  });
}

}  // namespace cropmap::io
