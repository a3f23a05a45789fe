#pragma once

#include "core/source.h"

namespace cropmap {

/// Some of a grid's pixels.
struct Region {
  /// Valid where a pixel belongs to the region. Its values mean nothing.
  SourcePtr inside;
  /// No pixel of the region lies outside.
  Window bounds;
};

}  // namespace cropmap
