#include "postprocess/stitcher.h"

#include <array>

namespace cropmap::postprocess {
namespace {

constexpr int kNone = SeamRun::kNoPatch;
/// All open patches together may hold this many times the limit for one.
constexpr std::size_t kPatchesAtTheLimit = 16;

}  // namespace

void Stitcher::for_each_continuation(const std::vector<SeamRun>& below, const auto& visit) const {
  for_each_overlap(above_, below, [&](int upper_run, int lower_run, int /*begin*/, int /*end*/) {
    const int upper = above_[upper_run].patch;
    const int lower = below[lower_run].patch;
    if (upper != kNone && lower != kNone && patches_[upper].value == patches_[lower].value) visit(upper, lower);
  });
}

std::vector<bool> Stitcher::patches_to_cut(const std::vector<SeamRun>& below) const {
  DisjointSets joined(patches_.size());
  for_each_continuation(below, [&](int upper, int lower) { joined.join(upper, lower); });
  std::vector<std::size_t> sizes(patches_.size());
  std::size_t total = 0;
  for (int patch = 0; patch < std::ssize(patches_); ++patch) {
    sizes[joined.root(patch)] += patches_[patch].vertex_count();
    total += patches_[patch].vertex_count();
  }
  const bool crowded = total > kPatchesAtTheLimit * vertex_limit_;
  const std::size_t limit = crowded ? std::min(vertex_limit_, total / patches_.size()) : vertex_limit_;
  std::vector<bool> cut(patches_.size());
  for (int patch = 0; patch < std::ssize(patches_); ++patch) cut[patch] = sizes[joined.root(patch)] > limit;
  return cut;
}

void Stitcher::add_sides_along_seam(const std::vector<SeamRun>& below, DisjointSets& joined) {
  bool open_before = true;
  int patch_before = kNone;
  for_each_overlap(above_, below, [&](int upper_run, int lower_run, int begin, int end) {
    const int upper = above_[upper_run].patch;
    const int lower = below[lower_run].patch;
    const bool open = upper == kNone || lower == kNone ? upper == lower : joined.root(upper) == joined.root(lower);
    const Corner left{begin, seam_};
    const Corner right{end, seam_};
    if (!open && upper != kNone) patches_[upper].add_piece(std::array{right, left}, Heading::left, Heading::left);
    if (!open && lower != kNone) patches_[lower].add_piece(std::array{left, right}, Heading::right, Heading::right);
    for (const int patch : {patch_before, lower}) {
      if (open && open_before && patch != kNone) patches_[patch].add_seam_crossing(left);
    }
    if (open && lower != kNone && end == below.back().end) patches_[lower].add_seam_crossing(right);
    open_before = open;
    patch_before = lower;
  });
}

void Stitcher::share_group(int first, int second) {
  if (group_of_[first] == kWhole) group_of_[first] = group_of_[second];
  if (group_of_[second] == kWhole) group_of_[second] = group_of_[first];
  if (group_of_[first] != kWhole) groups_.join(group_of_[first], group_of_[second]);
}

void Stitcher::add(TracedStrip strip) {
  if (above_.empty()) above_ = {{strip.first_row.back().end}};
  for (auto* row : {&strip.first_row, &strip.last_row}) {
    for (SeamRun& run : *row) run.patch += run.patch == kNone ? 0 : static_cast<int>(patches_.size());
  }
  std::ranges::move(strip.patches, std::back_inserter(patches_));
  group_of_.resize(patches_.size(), kWhole);

  const std::vector<bool> cut = patches_to_cut(strip.first_row);
  DisjointSets joined(patches_.size());
  for_each_continuation(strip.first_row, [&](int upper, int lower) {
    if (!cut[upper]) {
      joined.join(upper, lower);
      return;
    }
    if (group_of_[upper] == kWhole) group_of_[upper] = groups_.add();
    share_group(upper, lower);
  });
  add_sides_along_seam(strip.first_row, joined);
  for (int patch = 0; patch < std::ssize(patches_); ++patch) {
    const int root = joined.root(patch);
    if (root == patch) continue;
    patches_[root].absorb(std::move(patches_[patch]));
    share_group(root, patch);
  }

  std::vector<int> new_number(patches_.size(), kNone);
  std::vector<Patch> open;
  std::vector<int> groups_of_open;
  for (SeamRun& run : strip.last_row) {
    if (run.patch == kNone) continue;
    const int root = joined.root(run.patch);
    if (new_number[root] == kNone) {
      new_number[root] = static_cast<int>(open.size());
      open.push_back(std::move(patches_[root]));
      groups_of_open.push_back(group_of_[root]);
    }
    run.patch = new_number[root];
  }
  for (int patch = 0; patch < std::ssize(patches_); ++patch) {
    if (joined.root(patch) == patch && new_number[patch] == kNone) consume_(patches_[patch].close(), group_of_[patch]);
  }
  for (Field& field : strip.fields) consume_(std::move(field), kWhole);
  patches_ = std::move(open);
  group_of_ = std::move(groups_of_open);
  above_ = std::move(strip.last_row);
  seam_ = strip.bottom;
}

void Stitcher::finish() {
  if (above_.empty()) return;
  const std::vector<SeamRun> nothing{{above_.back().end}};
  add({seam_, seam_, {}, {}, nothing, nothing});
}

}  // namespace cropmap::postprocess
