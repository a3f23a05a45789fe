#pragma once

#include "inference/cpu/kernel.h"

namespace cropmap::inference::cpu {

/// Reads each pixel's neighbours where they lie, so its memory is about that of its input.
Kernel compile_attention_mix(const op::AttentionMix& op, const Weights& weights);

}  // namespace cropmap::inference::cpu
