#pragma once

#include "training/scoring.h"

namespace cropmap::training {

/// What the scores behind `answers` are best divided by, so that their probabilities come true as often as they say:
/// temperature scaling, by Guo et al. (2017).
double fit_temperature(const Answers& answers);

/// Divides the model's class scores by it, which changes no decision.
void apply_temperature(double temperature, inference::Model& model);

}  // namespace cropmap::training
