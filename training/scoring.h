#pragma once

#include "core/class_block.h"
#include "inference/device.h"
#include "inference/model.h"
#include "postprocess/accuracy.h"
#include "training/labelled_ground.h"

namespace cropmap::training {

/// Adds the pixels that are both mapped and labelled. `labels` has the window of `map`, and indices into `legend`.
void tally(const ClassBlock& map, const Block& labels, const Legend& legend, postprocess::ConfusionMatrix& matrix);

/// Scores a model, through the runner that maps with it, on a fixed sample of the tiles that hold labels.
postprocess::ConfusionMatrix validate(const inference::Model& model, const inference::Device& device,
                                      const LabelledGround& ground);

}  // namespace cropmap::training
