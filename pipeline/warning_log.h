#pragma once

#include <algorithm>
#include <vector>

#include "core/progress.h"

namespace cropmap::pipeline {

/// Keeps the warnings that it hands on, for a report.
class WarningLog final : public Progress {
 public:
  explicit WarningLog(Progress& user) : user_(user) {}

  void note(const std::string& message) override { user_.note(message); }
  void describe_state(const std::string& words) override { user_.describe_state(words); }
  void advance(const std::string& task, double fraction) override { user_.advance(task, fraction); }
  void warn(const std::string& message) override {
    if (std::ranges::count(warnings, message) == 0) warnings.push_back(message);
    user_.warn(message);
  }

  std::vector<std::string> warnings;

 private:
  Progress& user_;
};

}  // namespace cropmap::pipeline
