#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "core/text.h"

namespace cropmap::inference {

/// What an ONNX file says of itself.
struct OnnxFile {
  /// Batch, channels, height and width; 0 where any size will do, or none is stated.
  using Sizes = std::array<std::int64_t, 4>;

  std::filesystem::path path;
  std::map<std::string, std::string> metadata;
  Sizes input{};
  /// The first one.
  Sizes output{};
  std::size_t parameters = 0;
};

inline bool looks_like_onnx(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".onnx";
}

}  // namespace cropmap::inference
