#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/field.h"
#include "postprocess/runs.h"

namespace cropmap::postprocess {

/// Traces a class map into valid polygons as its rows go by, and hands each on as soon as it is closed.
class FieldTracer {
 public:
  static constexpr std::size_t kVertexLimit = 1'000'000;

  /// A patch that has gathered more than `vertex_limit` vertices is closed at the current row and goes on as new
  /// ones. Otherwise a background with a hole for every field would be held until the scene's end.
  explicit FieldTracer(std::function<void(const Field&)> consume, std::size_t vertex_limit = kVertexLimit)
      : consume_(std::move(consume)), vertex_limit_(vertex_limit) {}

  /// Takes the next row, from the top down.
  void add_row(std::span<const Run> runs);
  void finish();

  /// A horizontal side of a patch, which lies on its right as the raster is displayed. They imply the vertical sides.
  struct Edge {
    int from_x;
    int to_x;
    int y;
  };

 private:
  static constexpr int kNoPatch = -1;

  struct Patch {
    int parent = kNoPatch;
    int last_row = -1;
    int value = 0;
    bool cut = false;
    std::vector<Edge> edges;
    std::int64_t pixels = 0;
    std::int64_t confidence_sum = 0;
    double square_metres = 0;
  };
  struct OpenRun {
    int end;
    std::uint8_t value;
    int patch;
  };

  int new_patch(int value);
  int root(int patch);
  int merge(int first, int second);
  void add_edge(int patch, int from_x, int to_x);
  std::vector<OpenRun> link_to_row_above(std::span<const Run> runs);
  void close_finished_patches();

  std::function<void(const Field&)> consume_;
  std::size_t vertex_limit_;
  int row_ = 0;
  std::vector<OpenRun> above_;
  std::vector<Patch> patches_;
  std::vector<int> open_;
  std::vector<int> unused_;
};

}  // namespace cropmap::postprocess
