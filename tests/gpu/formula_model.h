#pragma once

#include "inference/model.h"
#include "training/learner.h"

// Weights and inputs from formulas that bench/reference_values.py shares.
namespace cropmap::testing {

Block formula_tile(int bands, int width, int height);

/// Labelled 1 where its first band is above 0.
training::Chip formula_chip(int bands, int width, int height);

/// Every layer of it affects the result, and it magnifies rounding errors as no real model does.
inference::Model formula_model(const inference::Network& network, int bands, int classes);
/// Trained briefly on a formula chip, for judging lower precisions.
inference::Model trained_model(const inference::Network& network, int bands, int classes);

}  // namespace cropmap::testing
