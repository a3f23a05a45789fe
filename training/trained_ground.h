#pragma once

#include "inference/contract.h"
#include "training/labelled_ground.h"

// The record of where a model learnt, by which a score on that ground is told from a fair one.
namespace cropmap::training {

/// One record for each CRS. The squares are those of the cells, or larger where they would be thousands.
std::vector<inference::TrainedGround> record_ground(const LabelledGround& ground);

/// Makes invalid the pixels of a scene's block that were trained on. Empty if the scene is known to have none.
std::function<void(Block&)> trained_ground_eraser(const std::vector<inference::TrainedGround>& records,
                                                  const SourceInfo& scene);

}  // namespace cropmap::training
