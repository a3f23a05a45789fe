#pragma once

#include <filesystem>
#include <memory>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::training {

/// Keeps the labelled ground of any number of scenes in one nameless file, so that each is prepared once and can
/// then be closed. The file goes with the last source that reads it, or with the process.
class GroundStore {
 public:
  explicit GroundStore(const std::filesystem::path& folder);

  /// On the scene's grid, and invalid far from its labels.
  struct Scene {
    SourcePtr image;
    SourcePtr codes;
    /// Valid where the image is, and quicker to read.
    SourcePtr observed;
    /// All that was kept, cut by a lattice of LabelledGround::kLargestCell.
    std::vector<Window> windows;
  };

  /// Keeps the ground within `margin` pixels of a label in `bounds`, or without a margin, the whole scene.
  Scene add(const Source& image, const Source& codes, const Window& bounds, std::optional<int> margin,
            Progress& progress);

  class File;

 private:
  std::shared_ptr<File> file_;
};

}  // namespace cropmap::training
