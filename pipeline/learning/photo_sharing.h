#pragma once

#include "pipeline/learning/material.h"
#include "pipeline/learning/photo_survey.h"

namespace cropmap::pipeline {

/// Gives `material` its splits, and the facts about them. `ground` has a scene for each photo of the `survey`.
Material shared_out(Material material, const training::LabelledGround& ground, PhotoSurvey survey,
                    const TrainOptions& options, const inference::Contract& earlier, Progress& progress);

}  // namespace cropmap::pipeline
