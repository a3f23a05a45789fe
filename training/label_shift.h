#pragma once

#include <optional>
#include <vector>

#include "core/field.h"
#include "core/source.h"

namespace cropmap::training {

/// By how many pixels the image shows the ground to the right of and below its labels, looking up to 50 m or 64 pixels
/// away within `windows`. That is the shift at which each label covers the most uniform pixels. No value unless two
/// halves of the ground find it independently. `image` is normalised.
std::optional<Corner> find_label_shift(const Source& image, const Source& codes, const std::vector<Window>& windows,
                                       bool unlabelled_is_a_class);

SourcePtr moved(SourcePtr codes, Corner shift);

}  // namespace cropmap::training
