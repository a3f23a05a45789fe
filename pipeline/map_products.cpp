#include "pipeline/map_products.h"

#include <oneapi/tbb/parallel_invoke.h>

namespace cropmap::pipeline {

MapProducts::MapProducts(const Wanted& wanted, const SourceInfo& map, const Legend& legend, const PixelAreas& areas,
                         const Cleanup& cleanup)
    : legend_(legend),
      areas_(areas),
      rasters_(wanted.rasters, map, legend),
      sieve_(cleanup.least_area, areas, [this](RunRow runs) { add_clean_row(std::move(runs)); }),
      rows_(map.grid.width, [this](auto classes, auto confidence) { add_raw_row(classes, confidence); }) {
  if (wanted.fields) fields_.emplace(*wanted.fields, map.grid, areas, cleanup, FieldFile::Classes{legend, nullptr});
  if (wanted.pictures) preview_.emplace(map);
}

void MapProducts::add(const ClassBlock& block) {
  rasters_.write_confidence(block);
  rows_.add(block);
}

void MapProducts::add_imagery(const Block& block) {
  if (preview_) preview_->add_imagery(block);
}

void MapProducts::add_raw_row(std::span<const std::uint8_t> classes, std::span<const std::uint8_t> confidence) {
  int doubtful = 0;
  for (const std::uint8_t percent : confidence) doubtful += percent < kLowConfidence ? 1 : 0;
  low_confidence_pixels_ += doubtful;
  if (preview_) preview_->add_confidence(raw_rows_++, confidence);
  RunRow runs = find_runs(classes, 0, kNoClass);
  add_confidence(runs, confidence);
  sieve_.add_row(std::move(runs));
}

void MapProducts::add_clean_row(RunRow runs) {
  rasters_.write_classes(runs);
  if (preview_) preview_->add_classes(clean_rows_, runs);
  census_.add(clean_rows_++, runs, areas_);
  if (fields_) fields_->add_row(std::move(runs));
}

void MapProducts::finish() {
  rows_.finish();
  sieve_.finish();
  tbb::parallel_invoke([&] { rasters_.finish(); },
                       [&] {
                         if (fields_) polygon_counts_ = fields_->finish();
                       },
                       [&] {
                         if (preview_) pictures_ = preview_->encode(legend_);
                       });
}

}  // namespace cropmap::pipeline
