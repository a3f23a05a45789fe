#include "core/text.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/simulate_job.h"

namespace cropmap::pipeline::cli {
namespace {

Report run(const Arguments& arguments, Progress& progress) {
  return simulate(arguments.integer("size", 4, 40000).value_or(1024),
                  arguments.integer("seed", 0, 1'000'000).value_or(0), read_output(arguments), progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Wrote a simulated scene of {0} x {0} pixels to {1}: {2}\n", report["size"].get<int>(),
                     report["output"].get<std::string>(), listed(report["files"]));
}

}  // namespace

Command simulate_command() {
  const Options own{"Simulation",
                    {{"output,o", "DIR", "the folder to write to"},
                     {"size", "N", "the side in 0.8 m pixels, rounded up to a multiple of 4 (default: 1024)"},
                     {"seed", "N", "which landscape to make (default: 0)"}}};
  return {"simulate", "Make up a multispectral and panchromatic pair with its labels.",
          "",         "cropmap simulate -o scene --size 2048",
          {own},      run,
          print};
}

}  // namespace cropmap::pipeline::cli
