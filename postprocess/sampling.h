#pragma once

#include <map>
#include <vector>

#include "core/field.h"
#include "postprocess/class_areas.h"

namespace cropmap::postprocess {

/// How many points each class gets, by value.
using Allocation = std::map<int, int>;

/// Each class gets `least`, and the rest of `total` goes to those whose share of the area calls for more. No class
/// gets more than it has pixels.
Allocation allocate(const ClassCovers& classes, int total, int least);

struct SamplePixel {
  Corner pixel;
  int value = 0;
};

/// Different pixels, drawn within each class with a chance in proportion to their ground area. They come in random
/// order, so the first so many are a random sample too.
std::vector<SamplePixel> draw_sample(const io::ClassRaster& map, const PixelAreas& areas, const ClassCovers& classes,
                                     const Allocation& allocation, std::uint64_t seed, Progress& progress);

}  // namespace cropmap::postprocess
