#pragma once

#include <optional>
#include <string>

namespace cropmap::inference {

struct Device {
  /// No value for the CPU.
  std::optional<int> cuda_index;

  std::string name() const { return cuda_index ? "cuda:" + std::to_string(*cuda_index) : "cpu"; }
};

/// Takes "auto", "cpu", "cuda" or "cuda:N". Throws an InputError if that GPU is not there.
Device choose_device(const std::string& request);

}  // namespace cropmap::inference
