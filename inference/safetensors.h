#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "inference/weights.h"

namespace cropmap::inference {

struct Safetensors {
  std::map<std::string, std::string> metadata;
  Weights tensors;
};

/// By its extension or its first bytes.
bool looks_like_safetensors(const std::filesystem::path& path);

/// Reads the float32 tensors and passes over any others. Throws an InputError if the file is not well-formed.
Safetensors read_safetensors(const std::filesystem::path& path);
void write_safetensors(const std::filesystem::path& path, const std::map<std::string, std::string>& metadata,
                       const Weights& tensors);

}  // namespace cropmap::inference
