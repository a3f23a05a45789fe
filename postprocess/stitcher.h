#pragma once

#include <functional>
#include <vector>

#include "postprocess/disjoint_sets.h"
#include "postprocess/strip_tracer.h"

namespace cropmap::postprocess {

/// Joins the patches of strips across their seams, and hands each on as a field once it ends.
class Stitcher {
 public:
  static constexpr int kWhole = -1;

  /// A patch that would pass `vertex_limit` is closed at the seam and goes on as new ones. Otherwise a background with
  /// a hole for every field would be held until the map's end. Such parts come with a group, and others with kWhole.
  Stitcher(std::size_t vertex_limit, std::function<void(Field, int group)> consume)
      : vertex_limit_(vertex_limit), consume_(std::move(consume)) {}

  /// Takes the next strip, from the top down.
  void add(TracedStrip strip);
  void finish();

  /// The same for the groups of all parts of one patch, once it is finished.
  int final_group(int group) { return groups_.root(group); }

 private:
  /// Calls `visit(upper, lower)` for the patches that carry on across the seam.
  void for_each_continuation(const std::vector<SeamRun>& below, const auto& visit) const;
  std::vector<bool> patches_to_cut(const std::vector<SeamRun>& below) const;
  void add_sides_along_seam(const std::vector<SeamRun>& below, DisjointSets& joined);
  void share_group(int first, int second);

  std::size_t vertex_limit_;
  std::function<void(Field, int)> consume_;
  int seam_ = 0;
  std::vector<SeamRun> above_;
  std::vector<Patch> patches_;
  std::vector<int> group_of_;
  DisjointSets groups_;
};

}  // namespace cropmap::postprocess
