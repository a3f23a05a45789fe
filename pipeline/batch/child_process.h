#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/grid.h"

namespace cropmap::pipeline {

struct ChildProcess {
  struct Ending {
    /// -1 if a signal ended it.
    int exit_code = -1;
    int signal = 0;
    bool stalled = false;
    /// The end of what it printed, apart from lines that were taken.
    std::string messages;

    bool succeeded() const { return exit_code == 0; }
    /// As a sentence.
    std::string reason() const;
  };

  /// The program is looked for on the PATH. No shell sees the words.
  std::vector<std::string> words;
  std::string input{};
  /// Is shown each line of output, and says whether it takes it.
  std::function<bool(const std::string&)> take_line = nullptr;
  /// A descriptor for it to keep open, or -1.
  int inherited = -1;
  /// It is killed once it has printed nothing for so long.
  double stall_seconds = kInfinity;

  /// A stop is passed on as SIGUSR1, since SIGINT or SIGTERM may have reached it already, and a second one kills.
  /// Throws an Error after that, or if it cannot be started.
  Ending run() const;
};

/// What starts this same program, even if its file has been replaced since.
constexpr const char* kThisProgram = "/proc/self/exe";

/// For a child of that kind. It then ends with its parent, and before it when memory runs out.
void serve_parent();

}  // namespace cropmap::pipeline
