#include "inference/module.h"

#include <dlfcn.h>

#include "core/error.h"

namespace cropmap::inference {

const void* module_entry(const std::string& name) {
  // The program's run path leads to the folder lib beside its own.
  void* library = dlopen(std::format("libcropmap_{}.so", name).c_str(), RTLD_LAZY);
  const void* entry = library == nullptr ? nullptr : dlsym(library, ("cropmap_" + name).c_str());
  if (entry == nullptr) {
    throw Error("A part of cropmap cannot be loaded: {}. The program needs the folder lib beside its folder bin.",
                dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps the message for each thread
  }
  return entry;
}

}  // namespace cropmap::inference
