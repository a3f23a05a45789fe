#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace cropmap::pipeline::cli {

/// Runs cropmap on the words after the program's name, and returns its exit code.
int run_program(const std::vector<std::string>& words, std::ostream& out, std::ostream& errors,
                bool errors_on_terminal);

}  // namespace cropmap::pipeline::cli
