#include "pipeline/batch/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"

namespace cropmap::pipeline {
namespace {

/// Returns its id, and the descriptor that its output comes from.
std::pair<pid_t, int> spawn(const ChildProcess& child) {
  constexpr int kFirstFree = 3;
  std::array<int, 2> pipe{};
  const int input = ::memfd_create("input", MFD_CLOEXEC);
  if (input < 0 || ::pwrite(input, child.input.data(), child.input.size(), 0) < 0 ||
      ::pipe2(pipe.data(), O_CLOEXEC) != 0)
    throw Error("Could not start {}: {}", child.words.front(), std::generic_category().message(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDERR_FILENO);
  if (child.inherited >= 0) posix_spawn_file_actions_adddup2(&actions, child.inherited, kFirstFree);
  std::vector<std::string> words = child.words;
  if (words.front() == kThisProgram) words.front() = "cropmap";
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t id = 0;
  const int error = ::posix_spawnp(&id, child.words.front().c_str(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  ::close(input);
  ::close(pipe[1]);
  if (error == 0) return {id, pipe[0]};
  ::close(pipe[0]);
  throw Error("Could not start {}: {}", words.front(), std::generic_category().message(error));
}

}  // namespace

std::string ChildProcess::Ending::reason() const {
  constexpr std::string_view kError = "Error: ";
  if (stalled) return "It made no progress for longer than --stall allows, and was stopped.";
  if (signal == SIGKILL) return "It was killed, most likely for lack of memory.";
  std::string text = joined(split_list(messages, '\n'), " ");
  if (signal != 0) return trimmed(std::format("It crashed with SIG{}. {}", ::sigabbrev_np(signal), text));
  if (text.find("bad_alloc") != std::string::npos) return "It ran out of memory.";
  if (const std::size_t start = text.find(kError); start != std::string::npos) text.erase(0, start + kError.size());
  return text.empty() ? std::format("It ended with exit code {}.", exit_code) : text;
}

ChildProcess::Ending ChildProcess::run() const {
  constexpr std::size_t kMostKept = 2000;
  const auto [id, output] = spawn(*this);
  Ending ending;
  std::string unread;
  bool told_to_stop = false;
  // Counted, not timed, so that a run that was suspended does not take that for a stall.
  for (int silent_tenths = 0;;) {
    if (stop_requested() && !std::exchange(told_to_stop, true)) ::kill(id, SIGUSR1);
    pollfd awaited{output, POLLIN, 0};
    if (::poll(&awaited, 1, 100) <= 0) {
      ending.stalled = ++silent_tenths > 10 * stall_seconds;
      if (ending.stalled) ::kill(id, SIGKILL);
      continue;
    }
    std::array<char, 1U << 14U> bytes{};
    const ssize_t count = ::read(output, bytes.data(), bytes.size());
    if (count <= 0) break;
    silent_tenths = 0;
    unread.append(bytes.data(), count);
    for (std::size_t end = unread.find('\n'); end != std::string::npos; end = unread.find('\n')) {
      if (!take_line || !take_line(unread.substr(0, end))) ending.messages += unread.substr(0, end + 1);
      unread.erase(0, end + 1);
    }
    // Whole lines go, since the end of a URL without its start would not be known for a secret.
    while (ending.messages.size() > kMostKept && std::ranges::count(ending.messages, '\n') > 1)
      ending.messages.erase(0, ending.messages.find('\n') + 1);
  }
  ::close(output);
  int status = 0;
  ::waitpid(id, &status, 0);
  ending.messages += unread;
  if (WIFEXITED(status)) ending.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) ending.signal = WTERMSIG(status);
  // Slurm signals one process after another, and a child that heard first has not failed.
  if (ending.exit_code == 1 || ending.signal == SIGTERM) std::this_thread::sleep_for(std::chrono::milliseconds(250));
  if (!ending.succeeded()) throw_if_stop_requested();
  return ending;
}

void serve_parent() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "cropmap");
  std::signal(SIGUSR1, [](int) { request_stop(); });  // NOLINT(bugprone-signal-handler): it only sets a flag
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace cropmap::pipeline
