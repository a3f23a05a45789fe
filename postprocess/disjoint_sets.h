#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace cropmap::postprocess {

/// Groups of the numbers from 0. The lowest member of a group stands for it.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count = 0) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  int add() { return parents_.emplace_back(static_cast<int>(parents_.size())); }

  int root(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(int first, int second) {
    first = root(first);
    second = root(second);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> parents_;
};

}  // namespace cropmap::postprocess
