#include "core/runs.h"

#include <bit>
#include <cstring>
#include <numeric>

#include "core/legend.h"

namespace cropmap {
namespace {

/// Compares a word at a time, since most runs are long.
template <typename Pixel>
int end_of_run(std::span<const Pixel> pixels, int begin) {
  static_assert(std::endian::native == std::endian::little);
  constexpr int kInWord = sizeof(std::uint64_t) / sizeof(Pixel);
  const auto width = static_cast<int>(pixels.size());
  int last = begin;
  for (; last + kInWord < width; last += kInWord) {
    std::uint64_t these = 0;
    std::uint64_t next = 0;
    std::memcpy(&these, &pixels[last], sizeof these);
    std::memcpy(&next, &pixels[last + 1], sizeof next);
    if (these != next) return last + 1 + (std::countr_zero(these ^ next) * kInWord / 64);
  }
  while (last + 1 < width && pixels[last + 1] == pixels[last]) ++last;
  return last + 1;
}

template <typename Pixel>
RunRow runs_of(std::span<const Pixel> pixels, int left, int nodata) {
  RunRow runs;
  for (int begin = 0; begin < std::ssize(pixels); begin = runs.back().end - left) {
    const int value = pixels[begin];
    runs.push_back({left + begin, left + end_of_run(pixels, begin), value == nodata ? kUnobserved : value});
  }
  return runs;
}

}  // namespace

RunRow find_runs(std::span<const std::uint8_t> pixels, int left, int nodata) { return runs_of(pixels, left, nodata); }
RunRow find_runs(std::span<const int> pixels, int left) { return runs_of(pixels, left, kUnobserved); }

void append_pixels(const RunRow& runs, std::vector<std::uint8_t>& pixels) {
  const std::size_t start = pixels.size();
  pixels.resize(start + runs.back().end - runs.front().begin, kNoClass);
  for (const Run& run : runs) {
    if (run.value != kUnobserved) std::memset(&pixels[start + run.begin - runs.front().begin], run.value, run.pixels());
  }
}

void add_confidence(RunRow& runs, std::span<const std::uint8_t> confidence) {
  for (Run& run : runs) {
    if (run.value == kUnobserved) continue;
    const auto own = confidence.subspan(run.begin - runs.front().begin, run.pixels());
    run.confidence_sum = std::accumulate(own.begin(), own.end(), std::uint32_t{0});
  }
}

}  // namespace cropmap
