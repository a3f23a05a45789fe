#pragma once

#include "core/progress.h"
#include "io/class_raster.h"
#include "tiling/stream.h"

namespace cropmap::postprocess {

/// Reads a whole map in strips. `digest` runs on any worker, and `consume` gets its results from the top down.
template <typename Digest, typename Consume>
void scan(const io::ClassRaster& map, const char* task, Progress& progress, const Digest& digest,
          const Consume& consume) {
  const std::vector<Window> strips = map.strips();
  double done = 0;
  tiling::stream(
      strips.size(), [&](std::size_t index) { return digest(map.read(strips[index])); },
      [&](auto&& result) {
        consume(std::forward<decltype(result)>(result));
        progress.advance(task, ++done / static_cast<double>(strips.size()));
      });
}

}  // namespace cropmap::postprocess
