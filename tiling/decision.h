#pragma once

#include "core/class_block.h"
#include "core/legend.h"

namespace cropmap::tiling {

ClassBlock unobserved(const Window& window);

/// The most probable class of each pixel of `window`, which lies within `probabilities`.
ClassBlock most_probable(const Block& probabilities, const Window& window, const Legend& legend);

/// With this in place of `legend`, the classes come as indices into it.
Legend numbered_in_order(Legend legend);

/// Throws the InputError for a window where the probabilities are not numbers.
[[noreturn]] void refuse_undecided(const Window& window);

}  // namespace cropmap::tiling
