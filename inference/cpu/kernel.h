#pragma once

#include <functional>
#include <span>

#include "inference/cpu/direct_convolution.h"

namespace cropmap::inference::cpu {

/// One thread's memory for whatever a step needs while it runs.
class Workbench {
 public:
  /// The next call may move it.
  float* floats(std::size_t count) {
    floats_.resize(std::max(floats_.size(), count));
    return floats_.data();
  }
  std::uint8_t* bytes(std::size_t count) {
    bytes_.resize(std::max(bytes_.size(), count));
    return bytes_.data();
  }
  Scratch& for_library() { return for_library_; }

 private:
  hwy::AlignedVector<float> floats_;
  Scratch bytes_;
  Scratch for_library_;
};

/// The memory that one step works on.
struct Operands {
  /// In the order of Node::reads.
  std::span<const float* const> in;
  float* out;
  Workbench& workbench;
};

/// One operation, with its weights packed, for inputs of one size. Any thread may call it.
using Kernel = std::function<void(const Operands&)>;

}  // namespace cropmap::inference::cpu
