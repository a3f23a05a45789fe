#pragma once

#include <string>

#include "inference/model.h"

// Starting a network from weights that were learnt elsewhere. A band that they do not know gets the mean of the
// kernels of those that they do.
namespace cropmap::inference {

/// Replaces the backbone's share of a model's fresh weights with `published`, which `origin` names in errors.
void load_backbone(const Weights& published, const std::string& origin, Model& model);

/// Takes over every tensor of `earlier` that fits. Bands and classes are matched by name, and a new class starts
/// afresh.
void load_earlier(const Model& earlier, Model& model);

}  // namespace cropmap::inference
