#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cropmap::inference {

using Shape = std::vector<std::int64_t>;

/// A row-major array, laid out as PyTorch lays out the same parameter.
struct Array {
  Shape shape;
  std::vector<float> values;

  bool operator==(const Array&) const = default;
};

using Weights = std::map<std::string, Array>;

}  // namespace cropmap::inference
