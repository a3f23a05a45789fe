#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/legend.h"
#include "io/labels.h"

// The labels that `train` learns from and `evaluate` scores against.
namespace cropmap::pipeline {

enum class Unlabelled : std::uint8_t { ignore, background };

struct ReferenceOptions {
  std::string path;
  io::LabelOptions labels;
  /// A legend file; empty for none.
  std::string classes;
  std::optional<Unlabelled> unlabelled;
};

struct Reference {
  Legend legend;
  /// Indices into the legend, on the scene's grid.
  SourcePtr classes;
  /// No labelled pixel lies outside.
  Window bounds;
};

/// An empty `legend` is made from the labels. `options.classes` is left to the caller.
Reference open_reference(const ReferenceOptions& options, const SourceInfo& scene, Legend legend, Progress& progress);

}  // namespace cropmap::pipeline
