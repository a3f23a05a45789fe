#pragma once

#include "training/scoring.h"

namespace cropmap::training {

/// What to add to each class's score so that it is mapped as often as it is labelled. Each of the `grounds` counts
/// alike. A class with too few labels to tell gets 0.
std::vector<float> area_offsets(const std::vector<const Answers*>& grounds, int classes);

}  // namespace cropmap::training
