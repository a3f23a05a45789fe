#pragma once

#include <string>

#include "core/progress.h"
#include "inference/model.h"

namespace cropmap::pipeline {

/// Gives the backbone of a model with fresh weights those of `request`: a .safetensors file, a Hugging Face repository
/// or "none". If that is empty, it is the network's own, where they can be had. Returns which it was.
std::string load_pretrained(const std::string& request, inference::Model& model, Progress& progress);

}  // namespace cropmap::pipeline
