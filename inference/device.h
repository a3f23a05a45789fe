#pragma once

#include <optional>
#include <string>

namespace cropmap::inference {

struct Device {
  /// No value for the CPU.
  std::optional<int> cuda_index;
  /// Why a GPU is not used, if one would have been.
  std::string why_no_gpu{};

  std::string name() const { return cuda_index ? "cuda:" + std::to_string(*cuda_index) : "cpu"; }
  /// For a sentence: "the CPU, since ...".
  std::string describe() const;
};

/// Takes "auto", "cpu", "cuda" or "cuda:N". Throws an InputError if that GPU is not there.
Device choose_device(const std::string& request);

}  // namespace cropmap::inference
