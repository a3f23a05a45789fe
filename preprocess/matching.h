#pragma once

#include <optional>

#include "core/source.h"

namespace cropmap::preprocess {

/// A patch of one image, and how its pixels lead to those of another image that is as fine or finer.
struct Site {
  Block patch;
  Affine to_other;

  /// The same, if each pixel of the patch shows what was expected at that pixel plus `shift`.
  Affine to_other_after(Point shift) const { return to_other.after({{shift.x, 1, 0, shift.y, 0, 1}}); }
};

/// The shift of up to `radius` of the patch's pixels after which `other` agrees best with it, to a small fraction
/// of a pixel. The two may have different bands. No value where there is too little texture or likeness to tell.
std::optional<Point> match(const Site& site, const SourcePtr& other, int radius);

struct PatchPair {
  Block patch;
  /// The other image, on the patch's window grown by the radius.
  Block surroundings;
};

/// The one shift that suits all the pairs best, for images that are alike. No value unless two halves of them agree.
std::optional<Point> common_shift(const std::vector<PatchPair>& pairs, int radius);

}  // namespace cropmap::preprocess
