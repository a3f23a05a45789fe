#pragma once

#include "core/class_block.h"

namespace cropmap::postprocess {

/// One window of several scenes' maps, laid over each other.
struct Mosaic {
  explicit Mosaic(const Window& window);

  /// Fills in ground that no earlier scene observed. Ground that both did is shared out in patches, each connected
  /// and of one class in either view. A field that runs on under a cloud or off the scene in just one view goes to
  /// the other. Any other patch goes to the higher mean confidence if `by_confidence`, and else stays as it is.
  /// `scene` lies within the window.
  void add(const ClassBlock& scene, std::uint16_t number, bool by_confidence);
  void clear(std::size_t offset);

  ClassBlock map;
  /// The number of the scene that each pixel comes from.
  std::vector<std::uint16_t> sources;
};

}  // namespace cropmap::postprocess
