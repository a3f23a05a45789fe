#pragma once

#include "core/source.h"

namespace cropmap {

/// A source that serves `block` from memory, and nothing beyond its window.
SourcePtr held(SourceInfo info, Block block);

/// `window` of `source`, which may reach beyond it, as a source of its own.
SourcePtr cropped(SourcePtr source, const Window& window);

}  // namespace cropmap
