#pragma once

#include <array>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/legend.h"
#include "core/runs.h"
#include "core/source.h"

namespace cropmap::pipeline {

/// Under this, in percent, a pixel counts as doubtful.
constexpr int kLowConfidence = 70;

/// As data URLs, all of one size.
struct Pictures {
  std::string imagery;
  std::string classes;
  std::string doubts;
  /// The bands that are shown as red, green and blue.
  std::string bands;
  /// Each picture shows one pixel in so many, across and down.
  int step = 1;
};

/// A few million pixels of a scene and its map, picked as they go by.
class Preview {
 public:
  Preview(const SourceInfo& map, std::vector<BandStatistics> statistics);

  /// From any thread.
  void add_imagery(const Block& block);
  void add_classes(int row, const RunRow& runs);
  void add_confidence(int row, std::span<const std::uint8_t> confidence);

  Pictures encode(const Legend& legend) const;

 private:
  /// Where a picked row starts, with north up if the grid allows.
  std::size_t start_of(int row) const;
  std::vector<std::uint8_t> stretched() const;

  const SourceInfo& map_;
  std::vector<BandStatistics> statistics_;
  int step_;
  int width_;
  int height_;
  std::array<int, 3> bands_;
  std::mutex mutex_;
  /// In 256ths of a deviation.
  std::vector<std::array<std::int16_t, 3>> imagery_;
  std::vector<std::uint8_t> classes_;
  std::vector<std::uint8_t> doubts_;
};

}  // namespace cropmap::pipeline
