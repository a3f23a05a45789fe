#pragma once

#include <mutex>

#include "io/scene_survey.h"
#include "pipeline/batch/records.h"

namespace cropmap::pipeline {

struct Survey : io::SceneSurvey {
  /// Why it could not be made, or empty.
  std::string failure{};
};

/// What is learnt by reading input files, kept for as long as they stay as they are.
class InputCache {
 public:
  explicit InputCache(std::filesystem::path path);

  /// Differs whenever their contents do. Any thread may ask.
  std::string key_of_files(const std::vector<io::StoredFile>& files);
  /// The same for copies of them, which have other times.
  std::string identity_of(const std::vector<io::StoredFile>& files);

  /// Files are opened in another process, which a damaged one may crash.
  std::vector<Survey> surveys_of(const std::vector<io::FoundScene>& scenes, bool one_band_wanted, bool corners_wanted);

  /// Keeps what was asked for, and forgets the rest.
  void save() const;

 private:
  Record fingerprint_of(const io::StoredFile& file);

  std::filesystem::path path_;
  Record earlier_;
  Record used_ = Record::object();
  std::mutex mutex_;
};

/// The other process's part. Each of `scenes` is a digit for its form and then its path, and gets a line of `out`.
void print_surveys(const std::vector<std::string>& scenes, bool one_band_wanted, bool corners_wanted,
                   std::ostream& out);

}  // namespace cropmap::pipeline
