#include "pipeline/cli/program.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include "core/error.h"
#include "io/locations.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline::cli {
namespace {

enum ExitCode : std::uint8_t { kDone, kFailed, kBadInput };

void print_overview(const std::vector<Command>& commands, std::ostream& out) {
  out << "cropmap turns satellite and drone imagery into crop maps.\n\nUsage: cropmap COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) {
    if (!command.summary.empty()) out << std::format("  {:<11}{}\n", command.name, command.summary);
  }
  out << "\ncropmap COMMAND --help gives a command's options and an example.\n";
}

int run_command(Command command, const std::vector<std::string>& words, std::ostream& out, std::ostream& errors,
                bool errors_on_terminal) {
  command.options.push_back(general_options());
  const Arguments arguments(words, command.options);
  const std::string usage =
      std::format("cropmap {} {}{}[OPTIONS]", command.name, command.operand, command.operand.empty() ? "" : " ");
  if (arguments.has("help")) {
    out << std::format("{}\n\nUsage:   {}\nExample: {}\n", command.summary, usage, command.example);
    print_options(command.options, out);
    return kDone;
  }
  if (!command.operand.ends_with("...") && arguments.operands().size() != (command.operand.empty() ? 0 : 1)) {
    throw InputError("The usage is {}, and {} arguments stand without an option. See --help.", usage,
                     arguments.operands().size());
  }
  read_precision(arguments);
  const int threads = arguments.integer("threads", 1, 1024).value_or(tbb::info::default_concurrency());
  const tbb::global_control workers(tbb::global_control::max_allowed_parallelism, threads);

  Report report;
  {
    Console console(errors, errors_on_terminal, arguments.has("quiet"));
    report = tbb::task_arena(threads).execute([&] { return command.run(arguments, console); });
    report["warnings"] = console.warnings();
  }
  const int exit_code = report.value("exit_code", int{kDone});
  if (arguments.has("json")) {
    out << as_text(report);
  } else if (!arguments.has("quiet") || !report.contains("output") || exit_code != kDone || arguments.has("dry-run")) {
    command.print(report, out);
  }
  if (const Report::json_pointer quality("/details/quality"); !arguments.has("json") && report.contains(quality)) {
    const Report& scores = report[quality];
    out << std::format("Sharpening: ERGAS {:.3f}, SAM {:.3f} degrees, Q2n {:.3f}, HQNR {:.3f}\n",
                       scores["ergas"].get<double>(), scores["sam_degrees"].get<double>(), scores["q2n"].get<double>(),
                       scores["hqnr"].get<double>());
  }
  return exit_code;
}

}  // namespace

int run_program(const std::vector<std::string>& words, std::ostream& out, std::ostream& errors,
                bool errors_on_terminal) {
  try {
    const std::vector commands{info_command(),      prepare_command(),     train_command(),        map_command(),
                               batch_command(),     batch_scene_command(), batch_survey_command(), evaluate_command(),
                               vectorize_command(), stats_command(),       sample_command(),       chips_command(),
                               predict_command(),   export_command(),      simulate_command()};
    if (words.empty()) {
      print_overview(commands, errors);
      return kBadInput;
    }
    const auto command = std::ranges::find(commands, words.front(), &Command::name);
    int exit_code = kDone;
    if (command != commands.end()) {
      exit_code = run_command(*command, {words.begin() + 1, words.end()}, out, errors, errors_on_terminal);
    } else if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
      print_overview(commands, out);
    } else if (words.front() == "--version") {
      out << "cropmap " CROPMAP_VERSION "\n";
    } else {
      throw InputError("There is no command '{}'. See cropmap --help.", words.front());
    }
    if (!out.flush()) throw Error("Could not write to standard output.");
    return exit_code;
  } catch (const std::exception& failure) {
    errors << "Error: " << io::without_secrets(failure.what()) << '\n';
    return dynamic_cast<const InputError*>(&failure) != nullptr ? kBadInput : kFailed;
  }
}

}  // namespace cropmap::pipeline::cli
