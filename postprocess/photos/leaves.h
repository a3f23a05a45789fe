#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/class_block.h"
#include "core/legend.h"

namespace cropmap::postprocess {

/// What the classes of a disease mask stand for, by their indices. All others are diseases.
struct LeafClasses {
  std::optional<int> background;
  /// Without this, leaves cannot be told from what lies around them.
  std::optional<int> healthy;

  /// By the classes' names. `healthy_name` may be empty. Throws an InputError if the legend lacks it.
  static LeafClasses of(const Legend& legend, const std::string& healthy_name);
  bool is_disease(int index) const { return index != background && index != healthy; }
};

struct Leaf {
  Window bounds;
  int pixels = 0;
  int diseased_pixels = 0;
};

/// The connected parts of all but the background, largest first and without specks. `mask` holds class indices.
std::vector<Leaf> find_leaves(const ClassBlock& mask, const LeafClasses& classes);

}  // namespace cropmap::postprocess
