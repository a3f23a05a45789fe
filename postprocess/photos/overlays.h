#pragma once

#include "core/class_block.h"
#include "core/legend.h"
#include "core/picture.h"
#include "postprocess/photos/leaves.h"

// What a model has found, drawn over the photo. It is stretched to fit.
namespace cropmap::postprocess {

/// `heat` is from 0 to 1.
Picture with_heat(Picture picture, const Block& heat);
/// Tints the diseases, and dims what is no leaf. `mask` holds class indices.
Picture with_mask(Picture picture, const ClassBlock& mask, const Legend& legend, const LeafClasses& classes);

}  // namespace cropmap::postprocess
