#pragma once

#include <string>
#include <vector>

#include "core/grid.h"
#include "core/legend.h"
#include "pipeline/job.h"

namespace cropmap::pipeline {

/// A photo on a page.
struct Card {
  static constexpr int kPictureSide = 320;

  std::string file;
  /// The index of the class that it is shown under.
  int index = 0;
  /// The URLs of the photo and perhaps of an overlay.
  std::vector<std::string> pictures{};
  /// Plain text.
  std::string caption{};
  bool unsure = false;
};

/// The cards by class. `report` is that of the prediction.
std::string gallery_page(const Report& report, const Legend& legend, const std::vector<Card>& cards);

/// A photo's place in the plot of the features.
struct Dot {
  Point place;
  std::string file;
  int truth = 0;
  bool wrong = false;
};

/// One page that needs no other file. `scores` is the report of the evaluation.
std::string evaluation_page(const Report& scores, const Report& warnings, const Legend& legend,
                            const std::vector<Card>& mistakes, const std::vector<Dot>& dots);

}  // namespace cropmap::pipeline
