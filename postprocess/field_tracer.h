#pragma once

#include <oneapi/tbb/task_group.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "io/field_spool.h"
#include "postprocess/stitcher.h"

namespace cropmap::postprocess {

/// Traces a class map into a valid coverage of polygons as its rows go by. While the caller gathers one strip, other
/// workers trace the one before and hand on the fields of the one before that.
class FieldTracer {
 public:
  static constexpr std::size_t kVertexLimit = 1'000'000;

  struct Options {
    Simplification simplification;
    /// A patch with more comes in parts that share an id.
    std::size_t vertex_limit = kVertexLimit;
    /// A scratch file, where parts wait until it is known which belong together.
    std::filesystem::path spool;
  };

  /// `consume` is called from one thread at a time, in an order that depends only on the map.
  FieldTracer(const Options& options, PixelAreas areas, std::function<void(const Field&)> consume);
  FieldTracer(const FieldTracer&) = delete;
  FieldTracer& operator=(const FieldTracer&) = delete;

  /// Takes the next row, from the top down.
  void add_row(RunRow runs);
  void finish();

 private:
  void take(Field field, int group);
  void advance();

  Options options_;
  PixelAreas areas_;
  std::function<void(const Field&)> consume_;
  io::FieldSpool spool_;
  Stitcher stitcher_;
  std::int64_t last_id_ = 0;
  int next_row_ = 0;
  std::size_t gathered_runs_ = 0;
  std::vector<RunRow> gathered_;
  std::vector<RunRow> tracing_;
  std::optional<TracedStrip> traced_;
  std::optional<TracedStrip> stitching_;
  /// Its tasks outlive the caller's.
  tbb::task_group_context context_{tbb::task_group_context::isolated};
  tbb::task_group workers_{context_};
};

}  // namespace cropmap::postprocess
