#include "postprocess/sieve.h"

#include <algorithm>
#include <cmath>

namespace cropmap::postprocess {

int Sieve::new_patch(Place place) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<int>(patches_.size()));
    patches_.emplace_back();
  }
  const int index = unused_.back();
  unused_.pop_back();
  Patch& patch = patches_[index];
  patch.runs.assign(1, place);
  patch.area = areas_.of_run(place.row, run_at(place).begin, run_at(place).end);
  patch.last_row = place.row;
  patch_at(place) = index;
  ++row(place.row).unsettled;
  return patch.area >= least_area_ ? settle(index) : index;
}

int Sieve::settle(int patch) {
  for (const Place place : patches_[patch].runs) {
    patch_at(place) = kSettled;
    --row(place.row).unsettled;
  }
  unused_.push_back(patch);
  return kSettled;
}

int Sieve::join(int first, int second) {
  if (first == second) return first;
  if (first == kSettled || second == kSettled) return settle(std::max(first, second));
  if (patches_[first].runs.size() < patches_[second].runs.size()) std::swap(first, second);
  Patch& kept = patches_[first];
  const Patch& absorbed = patches_[second];
  for (const Place place : absorbed.runs) patch_at(place) = first;
  kept.runs.insert(kept.runs.end(), absorbed.runs.begin(), absorbed.runs.end());
  kept.area += absorbed.area;
  kept.last_row = std::max(kept.last_row, absorbed.last_row);
  unused_.push_back(second);
  return kept.area >= least_area_ ? settle(first) : first;
}

void Sieve::find_contacts(int patch) {
  contacts_.clear();
  const auto note = [&](const Row& own, Place place, int length) {
    if (own.patches[place.run] != patch && own.runs[place.run].value != kUnobserved)
      contacts_.push_back({place, length});
  };
  for (const Place place : patches_[patch].runs) {
    const Row& own = row(place.row);
    const Run run = own.runs[place.run];
    if (place.run > 0) note(own, {place.row, place.run - 1}, 1);
    if (place.run + 1 < std::ssize(own.runs)) note(own, {place.row, place.run + 1}, 1);
    for (const int number : {place.row - 1, place.row + 1}) {
      if (number < 0 || number == next_row()) continue;
      const Row& other = row(number);
      for (auto next = std::ranges::upper_bound(other.runs, run.begin, {}, &Run::end);
           next != other.runs.end() && next->begin < run.end; ++next) {
        note(other, {number, static_cast<int>(next - other.runs.begin())},
             std::min(run.end, next->end) - std::max(run.begin, next->begin));
      }
    }
  }
}

void Sieve::dissolve(int patch) {
  find_contacts(patch);
  if (contacts_.empty()) {
    settle(patch);
    return;
  }
  borders_.clear();
  for (const auto& [place, length] : contacts_) {
    const int value = run_at(place).value;
    auto border = std::ranges::find(borders_, value, &Border::value);
    if (border == borders_.end()) border = borders_.insert(border, {value, 0, 0});
    border->length += length;
    const int other = patch_at(place);
    border->largest_patch = other == kSettled ? INFINITY : std::max(border->largest_patch, patches_[other].area);
  }
  const int value = std::ranges::max(borders_, {}, [](const Border& border) {
                      return std::pair(border.length, border.largest_patch);
                    }).value;
  for (const Place place : patches_[patch].runs) run_at(place).value = value;
  for (const Contact& contact : contacts_) {
    if (run_at(contact.place).value == value) patch = join(patch, patch_at(contact.place));
  }
}

void Sieve::dissolve_patches_ending_in(int number) {
  if (row(number).unsettled == 0) return;
  for (const int& patch : row(number).patches) {
    while (patch != kSettled && patches_[patch].last_row == number) dissolve(patch);
  }
}

void Sieve::release_settled_rows() {
  for (; released_ < next_row() && row(released_).unsettled == 0; ++released_) {
    RunRow merged;
    merged.reserve(row(released_).runs.size());
    for (const Run& run : row(released_).runs) {
      if (!merged.empty() && merged.back().value == run.value) {
        merged.back().end = run.end;
        merged.back().confidence_sum += run.confidence_sum;
      } else {
        merged.push_back(run);
      }
    }
    consume_(std::move(merged));
  }
  for (; first_row_ + 1 < released_; ++first_row_) rows_.pop_front();
}

void Sieve::add_row(RunRow runs) {
  if (least_area_ <= 0) {
    consume_(std::move(runs));
    return;
  }
  const int number = next_row();
  std::vector<int> unlinked(runs.size(), kSettled);
  Row& own = rows_.emplace_back(std::move(runs), std::move(unlinked));
  const Row* above = number > 0 ? &row(number - 1) : nullptr;
  int upper = 0;
  for (int index = 0; index < std::ssize(own.runs); ++index) {
    const Run& run = own.runs[index];
    if (run.value == kUnobserved) continue;
    const auto for_each_match_above = [&](const auto& visit) {
      for (int i = upper; above != nullptr && i < std::ssize(above->runs) && above->runs[i].begin < run.end; ++i) {
        if (above->runs[i].value == run.value) visit(above->patches[i]);
      }
    };
    while (above != nullptr && above->runs[upper].end <= run.begin) ++upper;
    // Most runs only carry a large patch on, and need no patch of their own.
    bool settled = false;
    for_each_match_above([&](int other) { settled |= other == kSettled; });
    int patch = settled ? kSettled : new_patch({number, index});
    for_each_match_above([&](int other) { patch = join(patch, other); });
  }
  if (above != nullptr) dissolve_patches_ending_in(number - 1);
  release_settled_rows();
}

void Sieve::finish() {
  if (rows_.empty()) return;
  dissolve_patches_ending_in(next_row() - 1);
  release_settled_rows();
}

}  // namespace cropmap::postprocess
