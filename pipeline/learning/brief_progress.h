#pragma once

#include <string>

#include "core/progress.h"

namespace cropmap::pipeline {

/// For the same work on many scenes: one task for all, the first scene's notes, and only the first few warnings.
class BriefProgress final : public Progress {
 public:
  BriefProgress(Progress& user, std::string task, std::size_t scenes)
      : user_(user), task_(std::move(task)), scenes_(scenes) {}

  void note(const std::string& message) override {
    if (finished_ == 0) user_.note(message);
  }
  void warn(const std::string& message) override {
    constexpr int kMostWarnings = 10;
    user_.warn(++warnings_ <= kMostWarnings ? message : "Further warnings about single scenes are not shown.");
  }
  void advance(const std::string& /*task*/, double /*fraction*/) override {
    user_.advance(task_, static_cast<double>(finished_) / static_cast<double>(scenes_));
  }
  void next() { ++finished_; }

 private:
  Progress& user_;
  std::string task_;
  std::size_t scenes_;
  std::size_t finished_ = 0;
  int warnings_ = 0;
};

}  // namespace cropmap::pipeline
