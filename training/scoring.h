#pragma once

#include "inference/device.h"
#include "inference/model.h"
#include "postprocess/accuracy.h"
#include "training/region_split.h"

namespace cropmap::training {

struct Validation {
  postprocess::ConfusionMatrix scores;
  /// The pixels mapped as each class, labelled or not.
  ClassCounts areas;
};

/// Scores a model, through the runner that maps with it, on a fixed sample of the tiles that hold labels.
Validation validate(const inference::Model& model, const inference::Device& device, inference::Precision precision,
                    const LabelledGround& ground);

inference::PrecisionCost cost_of(const Validation& lower, const Validation& exact);

/// Calibrates int8 on the training ground, and measures it and half precision against `exact` on the other.
void record_precisions(inference::Model& model, const inference::Device& device, const Split& split,
                       const Validation& exact);

}  // namespace cropmap::training
