#pragma once

#include "inference/model.h"
#include "training/learner.h"

// Weights and inputs from formulas that bench/reference_values.py shares.
namespace cropmap::testing {

/// The `number`th of a batch.
Block formula_tile(int bands, int width, int height, int number = 0);

/// Labelled 1 where the first band is above 0. They have that size, or that of the model's patches or photos.
std::vector<training::Chip> formula_chips(const inference::Model& model, int count, int width, int height);

/// The two kinds of model below have seen the first so many.
int chips_a_step(const inference::Model& model);

/// Every layer of it affects the result, and it magnifies rounding errors as no real model does. Its norms have seen
/// so many batches. `side` is that of patches, or of photos if it is at least 96.
inference::Model formula_model(const inference::Network& network, int bands, int classes, int batches = 100,
                               int side = 16, const std::string& backbone = "mobilenetv2");
/// Trained briefly on formula chips, for judging lower precisions.
inference::Model trained_model(const inference::Network& network, int bands, int classes);

/// Those with a graph for `task`, without their ablations.
std::vector<inference::Network> main_networks(inference::Task task);

}  // namespace cropmap::testing
