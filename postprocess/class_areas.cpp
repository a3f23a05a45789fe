#include "postprocess/class_areas.h"

#include <format>

#include "postprocess/map_scan.h"

namespace cropmap::postprocess {
namespace {

/// SplitMix64's finaliser. Samples store fingerprints, so this must never change.
std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

}  // namespace

Cover& Cover::operator+=(const Cover& other) {
  pixels += other.pixels;
  area += other.area;
  confidence_sum += other.confidence_sum;
  return *this;
}

Cover total_of(const ClassCovers& covers) {
  Cover total;
  for (const auto& [value, cover] : covers) total += cover;
  return total;
}

void ClassAreas::add(int row, const RunRow& runs, const PixelAreas& areas) {
  const std::uint64_t of_row = mixed(row + 1);
  for (const auto& [begin, end, value, confidence_sum] : runs) {
    covers_[value] += {1.0 * (end - begin), areas.of_run(row, begin, end), 1.0 * confidence_sum};
    hash_ += mixed(of_row ^ (static_cast<std::uint64_t>(end) << 32U) ^ static_cast<std::uint32_t>(value));
  }
}

ClassAreas& ClassAreas::operator+=(const ClassAreas& other) {
  for (const auto& [value, cover] : other.covers_) covers_[value] += cover;
  hash_ += other.hash_;
  return *this;
}

ClassCovers ClassAreas::classes() const {
  ClassCovers classes(covers_.begin(), covers_.end());
  classes.erase(kUnobserved);
  return classes;
}

Cover ClassAreas::unobserved() const { return covers_.contains(kUnobserved) ? covers_.at(kUnobserved) : Cover{}; }

// The letters keep a spreadsheet from taking it for a number.
std::string ClassAreas::fingerprint() const { return std::format("map-{:016x}", hash_); }

ClassAreas measure_classes(const io::ClassRaster& map, const PixelAreas& areas, Progress& progress) {
  ClassAreas all;
  scan(
      map, "Measuring", progress,
      [&](const io::ClassRows& strip) {
        ClassAreas own;
        for (int row = strip.window.y; const RunRow& runs : strip.rows) own.add(row++, runs, areas);
        return own;
      },
      [&](const ClassAreas& own) { all += own; });
  return all;
}

}  // namespace cropmap::postprocess
