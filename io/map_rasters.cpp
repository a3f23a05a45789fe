#include "io/map_rasters.h"

#include <oneapi/tbb/parallel_for_each.h>

#include <array>

namespace cropmap::io {

MapRasterWriter::MapRasterWriter(const Path& classes, const Path& confidence, const LayerHeader& header)
    : held_{0, 0, header.grid.width, 0} {
  if (classes) classes_.emplace(*classes, Layer::classes, header);
  if (confidence) confidence_.emplace(*confidence, Layer::confidence, header);
}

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
  if (classes_ && !held_.empty()) classes_->write(held_, pixels_);
  held_ = {0, held_.bottom(), held_.width, 0};
  pixels_.clear();
}

void MapRasterWriter::finish() {
  flush_classes();
  tbb::parallel_for_each(std::array{&classes_, &confidence_}, [](auto* writer) {
    if (*writer) (*writer)->finish();
  });
}

}  // namespace cropmap::io
