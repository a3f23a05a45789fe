#include "pipeline/map_products.h"

#include <oneapi/tbb/parallel_invoke.h>

#include "io/ground.h"

namespace cropmap::pipeline {

MapProducts::MapProducts(const Wanted& wanted, const SourceInfo& map, const Window& frame, const Legend& legend,
                         const PixelAreas& areas, const Cleanup& cleanup)
    : window_(map.grid.window()),
      frame_(frame),
      clipped_(wanted.clipped),
      legend_(legend),
      areas_(areas),
      rasters_(wanted.classes, wanted.confidence, wanted.header),
      unsieved_(wanted.unsieved, std::nullopt, wanted.header.for_speed()),
      sieve_(cleanup.least_area, frame == window_ ? areas : io::ground_areas(map.grid.part(frame)),
             [this](RunRow runs) { add_merged_row(std::move(runs)); }),
      rows_(frame, [this](auto classes, auto confidence) { add_raw_row(classes, confidence); }),
      raw_row_(frame.y),
      merged_row_(frame.y) {
  if (wanted.fields) fields_.emplace(*wanted.fields, map.grid, areas, cleanup, FieldLayer::Classes{legend, nullptr});
  if (!wanted.pictures.empty()) preview_.emplace(map, wanted.pictures);
}

void MapProducts::add(const ClassBlock& block) {
  rasters_.write_confidence(block);
  rows_.add(block);
}

void MapProducts::add_imagery(const Block& block) {
  if (preview_) preview_->add_imagery(block);
}

void MapProducts::add_raw_row(std::span<const std::uint8_t> classes, std::span<const std::uint8_t> confidence) {
  if (const int row = raw_row_++; row >= 0 && row < window_.height) {
    const auto own = confidence.subspan(-frame_.x, window_.width);
    low_confidence_pixels_ += count_doubtful(own);
    if (preview_) preview_->add_confidence(row, own);
    if (clipped_) confidences_.emplace_back(own.begin(), own.end());
  }
  RunRow runs = find_runs(classes, 0, kNoClass);
  add_confidence(runs, confidence);
  unsieved_.write_classes(runs);
  sieve_.add_row(std::move(runs));
}

RunRow MapProducts::within_clip(const RunRow& runs) {
  const std::vector<std::uint8_t> confidence = std::move(confidences_.front());
  confidences_.pop_front();
  std::vector<std::uint8_t> classes;
  append_pixels(runs, classes);
  const auto own = std::span(classes).subspan(-frame_.x, window_.width);
  std::ranges::transform(own, confidence, own.begin(), [](std::uint8_t value, std::uint8_t percent) {
    return percent == kNoClass ? kNoClass : value;
  });
  RunRow kept = find_runs(own, 0, kNoClass);
  add_confidence(kept, confidence);
  return kept;
}

void MapProducts::add_merged_row(RunRow runs) {
  const int row = merged_row_++;
  if (row < 0 || row >= window_.height) return;
  if (clipped_) runs = within_clip(runs);
  rasters_.write_classes(runs);
  if (preview_) preview_->add_classes(row, runs);
  census_.add(row, runs, areas_);
  outline_.add(row, runs);
  if (fields_) fields_->add_row(std::move(runs));
}

void MapProducts::finish() {
  rows_.finish();
  sieve_.finish();
  tbb::parallel_invoke([&] { rasters_.finish(); }, [&] { unsieved_.finish(); },
                       [&] {
                         if (fields_) polygon_counts_ = fields_->finish();
                       },
                       [&] {
                         if (preview_) pictures_ = preview_->encode(legend_);
                       });
}

}  // namespace cropmap::pipeline
