#pragma once

#include <random>
#include <string>
#include <vector>

#include "inference/contract.h"
#include "training/learner.h"

namespace cropmap::training {

/// Which random changes a chip gets. Those from rotation to blur have the MAF-RecNet paper's strengths. All but the
/// first two touch half of the chips.
struct Augmentation {
  /// And quarter turns.
  bool flips = false;
  /// Of each band's gain and offset, as haze and calibration vary from scene to scene.
  bool drift = false;
  bool rotation = false;
  bool scale = false;
  bool brightness = false;
  bool contrast = false;
  bool saturation = false;
  bool sharpness = false;
  bool noise = false;
  bool blur = false;
  /// By up to a tenth of the side.
  bool translation = false;
  /// These two are for 8-bit colour.
  bool hue = false;
  bool clahe = false;

  /// Takes the members' names, "paper" for all of that paper's, and "none". Throws an InputError for any other.
  static Augmentation named(const std::vector<std::string>& names);
  std::vector<std::string> names() const;

  /// A chip of `side` pixels whose centre pixel is that at `centre`, but for a translation. `read` gives the ground,
  /// normalised by `contract`.
  Chip chip_at(const Window& centre, int side, const std::function<Chip(const Window&)>& read,
               const inference::Contract& contract, std::mt19937_64& random) const;
};

}  // namespace cropmap::training
