#pragma once

#include "core/progress.h"
#include "core/source.h"
#include "inference/contract.h"
#include "pipeline/scene/scene.h"

namespace cropmap::pipeline {

/// The part of a contract that describes the imagery a model is trained on.
inference::Contract contract_for(const Source& scene, std::size_t sampled_pixels);

/// Throws an InputError if two scenes' values differ by more than ground does.
void require_same_units(const std::string& name, const std::vector<BandStatistics>& own, const std::string& other_name,
                        const std::vector<BandStatistics>& other);

/// Fills in what a contract settles and the user left open: the kind of values, the sharpening, indices and the
/// resolution.
SceneOptions as_the_model_wants(SceneOptions options, const inference::Contract& contract);

/// The scene's bands in the contract's order. Throws an InputError if they cannot be matched, or, without
/// `allow_mismatch`, if the scene is far from the training data in resolution, season, kind or range of values. A
/// contract without statistics takes any range.
SourcePtr conform(const Scene& scene, const inference::Contract& contract, bool allow_mismatch, Progress& progress);

/// The same, normalised: what a model's network is fed, in training and in mapping alike.
SourcePtr network_input(const Scene& scene, const inference::Contract& contract, bool allow_mismatch,
                        Progress& progress);

}  // namespace cropmap::pipeline
