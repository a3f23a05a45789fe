#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/progress.h"
#include "inference/model.h"
#include "training/history.h"
#include "training/schedule.h"

namespace cropmap::training {

/// What a killed run goes on from: a folder with the best model so far, which maps as it is, and the learner's state.
/// Each file is replaced whole.
class Checkpoint {
 public:
  struct State {
    History history;
    EarlyStopping stopping;
    inference::Weights learner;
  };

  /// `tag` tells this run from those with other data or settings. The folder is made when first needed.
  Checkpoint(std::filesystem::path folder, std::string tag, int fold, double seconds);

  std::filesystem::path best_path() const { return folder_ / ("best" + suffix_); }
  bool exists() const { return std::filesystem::exists(state_path()); }
  /// No value unless there is one with this tag.
  std::optional<State> load() const;

  /// Not before `seconds` have passed, nor so often that saving takes a noticeable share of the time.
  bool is_due() const { return since_saved_.seconds() >= std::max(seconds_, 40 * saving_seconds_); }
  void save(const State& state);
  void save_best(const inference::Model& model) const;
  void remove() const;

 private:
  std::filesystem::path state_path() const { return folder_ / ("state" + suffix_); }

  std::filesystem::path folder_;
  std::string tag_;
  std::string suffix_;
  double seconds_;
  double saving_seconds_ = 0;
  Stopwatch since_saved_;
};

}  // namespace cropmap::training
