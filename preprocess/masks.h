#pragma once

#include "core/source.h"

// A mask is a source whose valid pixels mark some ground. Its values mean nothing.
namespace cropmap::preprocess {

/// `mask` on another grid in its CRS, by the pixel under each centre.
SourcePtr mask_on(SourcePtr mask, const Grid& grid);

/// Makes invalid what `hidden`, a block of the same size, marks.
void hide(Block& block, const Block& hidden);

/// `source` without the ground that a mask on its grid marks, or with nothing else. What is lost is not computed.
SourcePtr without(SourcePtr source, SourcePtr mask);
SourcePtr only_within(SourcePtr source, SourcePtr mask);

}  // namespace cropmap::preprocess
