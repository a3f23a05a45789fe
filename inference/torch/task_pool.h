#pragma once

#include <c10/core/thread_pool.h>

#include <future>

namespace cropmap::inference {

/// The future throws whatever the task did.
inline std::future<void> run_on(c10::ThreadPool& pool, std::function<void()> task) {
  const auto packaged = std::make_shared<std::packaged_task<void()>>(std::move(task));
  std::future<void> result = packaged->get_future();
  pool.run([packaged] { (*packaged)(); });
  return result;
}

}  // namespace cropmap::inference
