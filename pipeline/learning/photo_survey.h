#pragma once

#include <functional>

#include "io/photo.h"
#include "pipeline/learning/data_set.h"
#include "pipeline/learning/train_options.h"
#include "training/photos/photo_split.h"

namespace cropmap::pipeline {

struct SurveyedPhoto {
  Example example;
  /// In the list that was surveyed.
  std::size_t number = 0;
  std::string digest{};
  Window extent{};
  /// The same for the copies of one photo.
  int original = 0;
  /// Without counts.
  training::PhotoLot lot{};
};

struct PhotoSurvey {
  /// Those that could be read.
  std::vector<SurveyedPhoto> photos;
  /// The file and the reason of each of the others.
  Report skipped = Report::array();
};

/// Short enough to keep one for each training photo in a model's contract.
std::string photo_digest(const std::string& path);

/// Reads each of `data.all()` once and shows it to `see`, with its number and from any thread. Groups the copies, and
/// what the user's table puts together.
PhotoSurvey survey_photos(const DataSet& data, const TrainOptions& options, io::Fit fit, int side,
                          const std::function<void(std::size_t, const io::Photo&)>& see, Progress& progress);

std::filesystem::path scratch_for(const TrainOptions& options);

/// Warns of the first few of the `skipped`.
void warn_of_skipped(const Report& skipped, Progress& progress);

}  // namespace cropmap::pipeline
