#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "core/progress.h"
#include "pipeline/cli/program.h"

namespace {

/// The first signal lets the work unwind and remove its scratch files. A second one ends the program at once.
void stop_on(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  // nohup and background jobs ask for some signals to be ignored.
  if (action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int) { cropmap::request_stop(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(signal, &action, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  // Tiles and tensors come and go by the megabyte. By default each would be returned to the kernel and faulted in anew.
  mallopt(M_MMAP_THRESHOLD, 32 * 1024 * 1024);    // NOLINT(concurrency-mt-unsafe): there is one thread yet
  mallopt(M_TRIM_THRESHOLD, 1024 * 1024 * 1024);  // NOLINT(concurrency-mt-unsafe)
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) stop_on(signal);
  // A file size limit then fails the write, as a full disk does, and the scratch files are still removed.
  std::signal(SIGXFSZ, SIG_IGN);
  return cropmap::pipeline::cli::run_program({argv + 1, argv + argc}, std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
}
