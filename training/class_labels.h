#pragma once

#include <optional>

#include "core/legend.h"
#include "core/progress.h"
#include "io/labels.h"

namespace cropmap::training {

/// A class for each label that occurs, named by the file's category names where it has them.
Legend legend_of(const std::vector<io::Labels>& files);

/// One band of indices into `legend`. Ground without a label, or with one that no class takes, gets `background`
/// if that is given and is invalid otherwise. Warns of labels that no class takes, and throws io::Elsewhere if that is
/// all of them.
SourcePtr class_labels(const io::Labels& labels, const Legend& legend, std::optional<int> background,
                       Progress& progress);

}  // namespace cropmap::training
