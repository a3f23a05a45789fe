#include "tests/support/program.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <format>

#include "core/text.h"

namespace cropmap::testing {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::string drain(int descriptor) {
  std::string text = read_text(std::format("/proc/self/fd/{}", descriptor));
  close(descriptor);
  return text;
}

}  // namespace

Process::Process(const std::string& words, std::vector<std::string> environment)
    : out_(memfd_create("out", 0)), errors_(memfd_create("errors", 0)) {
  std::vector<std::string> arguments = split_list(words, ' ');
  arguments.insert(arguments.begin(), CROPMAP_PROGRAM);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_, STDERR_FILENO);
  const int error = posix_spawn(&id_, CROPMAP_PROGRAM, &actions, nullptr, pointers_to(arguments).data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), CROPMAP_PROGRAM);
}

void Process::signal(int number) const { kill(id_, number); }

Result Process::wait() const {
  int status = 0;
  rusage usage{};
  wait4(id_, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, drain(out_), drain(errors_), usage.ru_maxrss / 1024};
}

nlohmann::json run_json(const std::string& words) {
  const Result result = run(words + " --json");
  if (result.exit_code != 0) throw std::runtime_error(words + " failed: " + result.errors);
  return nlohmann::json::parse(result.out);
}

void expect_refusal(const std::string& words, const std::string& cause) {
  SCOPED_TRACE(words);
  const std::vector<std::string> before = files_here();
  const Result result = run(words);
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, HasSubstr(cause));
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(files_here(), before);
}

const std::vector<std::string>& four_bands() {
  static const std::vector<std::string> names{"blue", "green", "red", "nir"};
  return names;
}

inference::Model threshold_model() {
  inference::Model model;
  inference::Contract& contract = model.contract;
  contract.network = "lite";
  contract.revision = 1;
  contract.bands = {{"blue", 485}, {"green", 555}, {"red", 660}, {"nir", 830}};
  contract.statistics.assign(4, {3000, 1000, 1000, 5000});
  contract.pixel_size = Point{10, 10};
  contract.tile_size = 64;
  contract.legend = {{0, "other", {200, 200, 200}, {"*"}}, {7, "crop", {0, 160, 0}, {"wheat", "7"}}};

  model.weights = model.graph().initial_weights(0);
  for (auto& [name, array] : model.weights) {
    if (array.shape.size() == 4) std::ranges::fill(array.values, 0.0F);
  }
  // Channel 0 carries how far nir is below its mean, and channel 1 how far above.
  model.weights["stem.weight"].values[3] = -1;
  model.weights["stem.weight"].values[4 + 3] = 1;
  for (const char* name : {"merge.0.weight", "head.weight"}) {
    inference::Array& kernel = model.weights[name];
    kernel.values[0] = kernel.values[kernel.shape[1] + 1] = 1;
  }
  return model;
}

Painter crop_where(std::function<bool(int x, int y)> is_crop) {
  return [is_crop = std::move(is_crop)](int band, int x, int y) {
    if (band != 3) return 2500.0 + (100 * band);
    return is_crop(x, y) ? 4000.0 : 2000.0;
  };
}

}  // namespace cropmap::testing
