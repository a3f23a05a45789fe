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
  /// Empty for one that the overview leaves out.
  std::string summary;
  /// What the help calls the positional argument; empty if there is none. With "..." there may be any number.
  std::string operand;
  std::string example;
  std::vector<Options> options;
  /// Its report may have an "exit_code".
  Report (*run)(const Arguments&, Progress&);
  /// For people, when --json is not given.
  void (*print)(const Report&, std::ostream&);
};

Command info_command();
Command prepare_command();
Command train_command();
Command chips_command();
Command map_command();
Command batch_command();
Command batch_scene_command();
Command batch_survey_command();
Command evaluate_command();
Command vectorize_command();
Command stats_command();
Command sample_command();
Command predict_command();
Command export_command();
Command simulate_command();

}  // namespace cropmap::pipeline::cli
