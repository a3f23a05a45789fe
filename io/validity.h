#pragma once

#include <ogr_geometry.h>

#include <memory>

namespace cropmap::io {

/// Makes `shape` valid as OGC defines it, with the same ground inside; null if that is none. Returns whether it had to.
bool mend(std::unique_ptr<OGRMultiPolygon>& shape);

}  // namespace cropmap::io
