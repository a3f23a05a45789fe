#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "core/progress.h"

namespace cropmap::pipeline::cli {

/// Progress as a bar on a terminal, and as occasional lines in a log.
class Console final : public Progress {
 public:
  Console(std::ostream& out, bool is_terminal, bool quiet) : out_(out), is_terminal_(is_terminal), quiet_(quiet) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear_bar(); }

  void note(const std::string& message) override;
  void warn(const std::string& text) override;
  void describe_state(const std::string& words) override { state_ = " (" + words + ")"; }
  void advance(const std::string& task, double fraction) override;

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void clear_bar();

  std::ostream& out_;
  bool is_terminal_;
  bool quiet_;
  bool bar_shown_ = false;
  std::string task_;
  std::string state_;
  double fraction_ = 0;
  /// A resumed task does not start at 0.
  double first_fraction_ = 0;
  Stopwatch since_task_began_;
  Stopwatch since_shown_;
  std::vector<std::string> warnings_;
};

/// Such as "45 s" or "1 h 05 min".
std::string duration_text(double seconds);

}  // namespace cropmap::pipeline::cli
