#pragma once

#include <cstdint>

#include "inference/model.h"
#include "training/labelled_ground.h"

namespace cropmap::training {

/// For a contract: the scales at which the finest objects of `ground` have about so many `pixels`.
std::vector<double> choose_object_scales(const LabelledGround& ground, const inference::Model& model, double pixels);

/// Trains the forest or the support vector machine that the model's contract names, on a sample of the labelled
/// objects, and ranks the features by the forest's measure of their importance.
void train_on_objects(inference::Model& model, const LabelledGround& ground, double balance, std::uint64_t seed,
                      Progress& progress);

}  // namespace cropmap::training
