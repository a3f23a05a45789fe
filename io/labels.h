#pragma once

#include <map>
#include <string>

#include "core/error.h"
#include "core/legend.h"
#include "core/progress.h"
#include "core/source.h"

namespace cropmap::io {

struct Label {
  /// As the file has it: a pixel value or an attribute.
  std::string value;
  /// What a raster's category names call that value, if anything.
  std::string name;
};

/// A label file as seen from a scene's grid.
struct Labels {
  /// One band of whole numbers, valid where the ground has a label.
  SourcePtr codes;
  /// What each code that occurs stands for.
  std::map<int, Label> meanings;
  /// No labelled pixel lies outside.
  Window bounds;
};

struct LabelOptions {
  /// The attribute that holds a polygon's label. If empty, it is the one that the legend or its name points to.
  std::string field;
  /// Needed only where a file has several layers of polygons.
  std::string layer;
};

/// What a source of label codes on the scene's grid says of itself.
SourceInfo label_source_info(const std::string& name, std::vector<std::filesystem::path> files,
                             const SourceInfo& scene);

/// Nothing is wrong with a file but that it covers other ground.
class Elsewhere : public InputError {
 public:
  using InputError::InputError;
};

/// Throws the Elsewhere for `things`, such as "labels", of which none falls on the scene.
[[noreturn]] void refuse_as_elsewhere(const char* things, const std::string& path, const SourceInfo& scene);

/// Opens a label raster or polygons in any CRS, or a LabelMe file. A pixel takes the label under its centre. `legend`,
/// which may be empty, helps to find the field. Throws an InputError if no label falls on the scene.
Labels open_labels(const std::string& path, const SourceInfo& scene, const LabelOptions& options, const Legend& legend,
                   Progress& progress);

}  // namespace cropmap::io
