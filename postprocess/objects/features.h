#pragma once

#include <string>
#include <vector>

#include "inference/contract.h"
#include "postprocess/objects/segmentation.h"

// What the learners know of an object: spectrum, texture and size, of itself and of the coarser objects around it,
// and its normalised differences. Stored models depend on these and their order.
namespace cropmap::postprocess {

std::vector<std::string> feature_names(const inference::Contract& contract);

/// A row of features for each of the finest objects. `image` is normalised by the contract.
std::vector<std::vector<float>> measure_objects(const Block& image, const Objects& objects,
                                                const inference::Contract& contract);

}  // namespace cropmap::postprocess
