#pragma once

#include <optional>

#include "inference/device.h"
#include "inference/model.h"
#include "training/labelled_ground.h"

namespace cropmap::training {

/// One scene, on one grid, as each of two models is fed it.
struct SharedScene {
  SourcePtr for_teacher;
  SourcePtr for_student;
  /// Its valid pixels are kept for validation, and get no lesson. May be null.
  SourcePtr held_out;
};

/// Tiles that a teacher has mapped, held in memory and laid out in a row with a gap after each.
struct Lessons {
  /// As the student is fed it.
  SourcePtr image;
  SourcePtr probabilities;
  /// The indices of the most probable classes.
  SourcePtr classes;
  std::size_t tiles = 0;

  /// `ground`, which is labelled by `classes` or a part of them, with the probabilities to learn.
  LabelledGround softened(LabelledGround ground) const;
};

/// Maps tiles from all over `scenes`, until they fill a fixed amount of memory or `seconds` have passed.
Lessons ask_teacher(const inference::Model& teacher, const inference::Device& device,
                    const std::vector<SharedScene>& scenes, std::optional<double> seconds, Progress& progress);

}  // namespace cropmap::training
