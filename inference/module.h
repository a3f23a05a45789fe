#pragma once

#include <string>

// LibTorch takes longer to load than most commands take to run. So all code that needs it, or ONNX Runtime, is in
// modules that are loaded on first use.
namespace cropmap::inference {

/// The object `cropmap_NAME` in `libcropmap_NAME.so`. Throws an Error if that cannot be loaded.
const void* module_entry(const std::string& name);

template <typename Entry>
const Entry& load_module(const std::string& name) {
  return *static_cast<const Entry*>(module_entry(name));
}

}  // namespace cropmap::inference
