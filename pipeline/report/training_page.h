#pragma once

#include "inference/device.h"
#include "inference/model.h"
#include "pipeline/job.h"
#include "training/labelled_ground.h"

namespace cropmap::pipeline {

/// One page that needs no other file: what the training's `report` says, and what `model` makes of some `validation`
/// ground.
std::string training_page(const Report& report, const Report& warnings, const inference::Model& model,
                          const inference::Device& device, const training::LabelledGround& validation);

}  // namespace cropmap::pipeline
