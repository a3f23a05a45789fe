#pragma once

#include <algorithm>
#include <cstdint>

namespace cropmap::inference {

/// Calls `run(first, count)` over `total` items, at most `limit` at a time. Whenever that throws `OutOfMemory`,
/// `limit` is halved for good and the same items are tried again. If a single item fails, the exception passes.
template <typename OutOfMemory>
void run_backing_off(std::int64_t total, std::int64_t& limit, const auto& run) {
  for (std::int64_t first = 0; first < total;) {
    const std::int64_t count = std::min(limit, total - first);
    try {
      run(first, count);
      first += count;
    } catch (const OutOfMemory&) {
      if (count == 1) throw;
      limit = count / 2;
    }
  }
}

}  // namespace cropmap::inference
