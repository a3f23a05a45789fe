#pragma once

#include <span>
#include <vector>

#include "io/zones.h"
#include "postprocess/class_areas.h"

namespace cropmap::postprocess {

/// The ground of one zone that lies on the map, by class value, kUnobserved included.
using ZoneCovers = std::vector<std::pair<int, Cover>>;

void add_to(ZoneCovers& covers, int value, const Cover& more);

/// Each pixel counts by the exact share of it that the zone covers. Zones may overlap.
std::vector<ZoneCovers> measure_zones(const io::ClassRaster& map, std::span<const io::Zone> zones,
                                      const PixelAreas& areas, Progress& progress);

/// `point` is in pixel coordinates.
bool contains(const io::Zone& zone, Point point);

}  // namespace cropmap::postprocess
