#pragma once

#include "pipeline/learning/material.h"

// A set of photos as labelled ground, with a scene for each photo. Its splits hold whole photos, and have a test part.
namespace cropmap::pipeline {

Material from_class_folders(const TrainOptions& options, const inference::Network& network,
                            const inference::Contract& earlier, Progress& progress);
Material from_masked_photos(const TrainOptions& options, DataSet data, const inference::Contract& earlier,
                            Progress& progress);

/// Outside the shapes that are drawn on a photo lies background, unless the user says otherwise.
ReferenceOptions for_photos(ReferenceOptions options, const std::vector<Example>& examples);

}  // namespace cropmap::pipeline
