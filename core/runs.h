#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

// A class map as runs of equal pixels. Patches, polygons and tables are all made of these, so they agree.
namespace cropmap {

/// The value of a run of unobserved pixels.
constexpr int kUnobserved = std::numeric_limits<int>::min();

/// Neighbouring pixels of one class in one row, from column `begin` up to `end`.
struct Run {
  int begin = 0;
  int end = 0;
  int value = kUnobserved;
  std::uint32_t confidence_sum = 0;

  int pixels() const { return end - begin; }
};

/// Without gaps, from left to right. No run has its neighbour's value.
using RunRow = std::vector<Run>;

/// The runs of pixels that start at column `left`. Those equal to `nodata` are unobserved.
RunRow find_runs(std::span<const std::uint8_t> pixels, int left, int nodata);
RunRow find_runs(std::span<const int> pixels, int left);

/// For values below 255, which unobserved pixels get.
void append_pixels(const RunRow& runs, std::vector<std::uint8_t>& pixels);

/// `confidence` has a value for each pixel of `runs`.
void add_confidence(RunRow& runs, std::span<const std::uint8_t> confidence);

/// Calls `visit(upper, lower, begin, end)` with the indices of each two runs that share columns, from left to right.
template <typename Row>
void for_each_overlap(const Row& above, const Row& below, const auto& visit) {
  int begin = 0;
  for (int upper = 0, lower = 0; upper < std::ssize(above);) {
    const int upper_end = above[upper].end;
    const int lower_end = below[lower].end;
    const int end = upper_end < lower_end ? upper_end : lower_end;
    visit(upper, lower, begin, end);
    upper += static_cast<int>(upper_end == end);
    lower += static_cast<int>(lower_end == end);
    begin = end;
  }
}

}  // namespace cropmap
