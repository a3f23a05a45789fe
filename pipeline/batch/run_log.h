#pragma once

#include <mutex>

#include "pipeline/batch/scene.h"

namespace cropmap::pipeline {

/// Hands on to the user what it is told, from any thread, and adds lines of JSON to a log that runs may share.
class RunLog final : public Progress {
 public:
  explicit RunLog(Progress& user) : user_(user) {}

  /// Until then, events are held.
  void open(std::filesystem::path path);
  void event(const char* level, const char* name, const Report& details);
  /// Tells how a scene's turn ended.
  void scene_ended(const BatchScene& scene);

  void note(const std::string& message) override;
  void warn(const std::string& message) override;
  void advance(const std::string& task, double fraction) override;

 private:
  void write_held();

  Progress& user_;
  std::recursive_mutex mutex_;
  std::filesystem::path path_;
  std::string held_;
};

}  // namespace cropmap::pipeline
