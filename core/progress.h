#pragma once

#include <chrono>
#include <string>

namespace cropmap {

/// Where a job tells its user how it is going. This base class tells nobody. One thread calls it at a time.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  virtual ~Progress() = default;

  virtual void note(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}
  /// A few words on how the current task stands, to show with its progress.
  virtual void describe_state(const std::string& /*words*/) {}
  /// `fraction` of the named task is done.
  virtual void advance(const std::string& /*task*/, double /*fraction*/) {}
};

/// Asks running work to stop. Safe in a signal handler.
void request_stop();
bool stop_requested();
/// Long loops call this, so that a stop unwinds the stack and removes unfinished files.
void throw_if_stop_requested();

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace cropmap
