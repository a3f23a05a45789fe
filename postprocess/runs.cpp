#include "postprocess/runs.h"

#include <algorithm>
#include <numeric>

#include "core/legend.h"

namespace cropmap::postprocess {

std::vector<Run> find_runs(int row, std::span<const std::uint8_t> classes, std::span<const std::uint8_t> confidence,
                           const PixelAreas& areas) {
  std::vector<Run> runs;
  const auto width = static_cast<int>(classes.size());
  for (int begin = 0; begin < width; begin = runs.back().end) {
    const std::uint8_t value = classes[begin];
    const auto stop = std::find_if(classes.begin() + begin, classes.end(), [&](auto other) { return other != value; });
    Run& run = runs.emplace_back(begin, static_cast<int>(stop - classes.begin()), value);
    if (value == kNoClass) continue;
    run.confidence_sum = std::accumulate(confidence.begin() + begin, confidence.begin() + run.end, std::uint32_t{0});
    run.square_metres = areas.of_run(row, begin, run.end);
  }
  return runs;
}

}  // namespace cropmap::postprocess
