#pragma once

#include <filesystem>
#include <string>

#include "core/progress.h"

namespace cropmap::io {

/// The `model.safetensors` of a Hugging Face repository such as "timm/resnet18.a1_in1k", from the cache that Hugging
/// Face's own tools use, into which it is downloaded if need be. Throws an Error that says why it cannot be had.
std::filesystem::path fetch_hub_weights(const std::string& repository, Progress& progress);

}  // namespace cropmap::io
