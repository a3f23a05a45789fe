#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "core/progress.h"
#include "pipeline/cli/arguments.h"
#include "pipeline/job.h"

namespace cropmap::pipeline::cli {

struct Command {
  std::string name;
  std::string summary;
  /// What the help calls the one positional argument; empty if there is none.
  std::string operand;
  std::string example;
  std::vector<Options> options;
  Report (*run)(const Arguments&, Progress&);
  /// For people, when --json is not given.
  void (*print)(const Report&, std::ostream&);
};

Command info_command();
Command prepare_command();
Command train_command();
Command map_command();
Command evaluate_command();
Command vectorize_command();
Command stats_command();
Command sample_command();
Command export_command();
Command simulate_command();

}  // namespace cropmap::pipeline::cli
