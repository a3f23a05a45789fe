#pragma once

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <cstddef>
#include <utility>

#include "core/progress.h"

namespace cropmap::tiling {

/// Runs `produce(i)` for every i below `count` on all workers, and hands the results to `consume` one at a time and
/// in order. Only a few results exist at once, however large `count` is.
template <typename Produce, typename Consume>
void stream(std::size_t count, const Produce& produce, const Consume& consume) {
  using Result = decltype(produce(std::size_t{}));
  // Enough for the workers to carry on while one of them is busy consuming.
  const std::size_t in_flight = 8 + (2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()));
  std::size_t next = 0;
  const auto issue = [&](tbb::flow_control& control) {
    throw_if_stop_requested();
    if (next == count) control.stop();
    return next++;
  };
  tbb::parallel_pipeline(in_flight,
                         tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, issue) &
                             tbb::make_filter<std::size_t, Result>(tbb::filter_mode::parallel,
                                                                   [&](std::size_t index) { return produce(index); }) &
                             tbb::make_filter<Result, void>(tbb::filter_mode::serial_in_order,
                                                            [&](Result&& result) { consume(std::move(result)); }));
}

}  // namespace cropmap::tiling
