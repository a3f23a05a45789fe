#pragma once

#include <ostream>

#include "pipeline/job.h"

namespace cropmap::pipeline::cli {

void print_batch(const Report& report, std::ostream& out);

}  // namespace cropmap::pipeline::cli
