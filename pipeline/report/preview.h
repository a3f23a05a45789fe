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

int count_doubtful(std::span<const std::uint8_t> confidence);

/// As data URLs, all of one size.
struct Pictures {
  std::string imagery;
  std::string classes;
  std::string doubts;
  /// What `imagery` shows, in a word and in a sentence.
  std::string label;
  std::string caption;
  /// Each picture shows one pixel in so many, across and down.
  int step = 1;

  /// `doubtful` is 1 where a pixel is doubtful.
  void draw_map(int width, int height, std::span<const std::uint8_t> values, std::span<const std::uint8_t> doubtful,
                const Legend& legend);
};

/// As red, green and blue: true colour if it can be, or else near-infrared, red and green.
std::array<int, 3> bands_to_show(const std::vector<Band>& bands);

/// For pictures of a few million pixels.
int picture_step(const Grid& grid);

/// A few million pixels of a scene and its map, picked as they go by.
class Preview {
 public:
  Preview(const SourceInfo& map, std::vector<BandStatistics> statistics);

  /// From any thread.
  void add_imagery(const Block& block);
  void add_classes(int row, const RunRow& runs);
  void add_confidence(int row, std::span<const std::uint8_t> confidence);

  /// For a checkpoint, from any thread.
  std::string imagery_so_far();
  /// Returns whether the bytes fit.
  bool restore_imagery(const std::string& bytes);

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
