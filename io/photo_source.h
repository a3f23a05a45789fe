#pragma once

#include "core/picture.h"
#include "core/source.h"
#include "io/labels.h"

// A photo as a scene, for the networks that draw masks.
namespace cropmap::io {

/// Among a source's steps if it has fewer pixels than its file.
constexpr const char* kShrunkStep = "shrinking of photos";

SourceInfo picture_info(const std::string& name, const Window& extent);
SourcePtr picture_source(const std::string& name, Picture picture);

/// Shrunk until no side is longer than `side`.
SourcePtr open_photo_source(const std::string& path, int side);

/// `labels` are on the whole photo, of which `scene` is the shrunk one.
Labels shrunk_labels(Labels labels, const SourceInfo& scene);

}  // namespace cropmap::io
