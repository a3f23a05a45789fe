#include "core/progress.h"

#include <atomic>

#include "core/error.h"

namespace cropmap {
namespace {

std::atomic<bool> stopping = false;

}  // namespace

void request_stop() { stopping = true; }

bool stop_requested() { return stopping; }

void throw_if_stop_requested() {
  if (stopping) throw Error("Stopped on request.");
}

}  // namespace cropmap
