#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>

#include "inference/model.h"
#include "tests/support/files.h"

namespace cropmap::testing {

struct Result {
  int exit_code = -1;
  std::string out;
  std::string errors;
  long peak_megabytes = 0;
};

/// The built program, started with an empty environment as under cron. Words are separated by spaces.
class Process {
 public:
  explicit Process(const std::string& words, std::vector<std::string> environment = {});
  pid_t id() const { return id_; }
  void signal(int number) const;
  Result wait() const;

 private:
  pid_t id_ = 0;
  int out_;
  int errors_;
};

inline Result run(const std::string& words) { return Process(words).wait(); }
/// Adds --json, and throws unless the run succeeds.
nlohmann::json run_json(const std::string& words);
/// Expects exit code 2, `cause` in the message, and no change to the working directory's list of files.
void expect_refusal(const std::string& words, const std::string& cause);

const std::vector<std::string>& four_bands();

/// A `lite` model for 10 m pixels whose weights are set by hand: class 7, "crop", where nir is over 3000, and class 0
/// elsewhere. It takes blue, green, red and nir of about 3000.
inference::Model threshold_model();

/// Four bands that fit `threshold_model`, with crop where `is_crop` says so.
Painter crop_where(std::function<bool(int x, int y)> is_crop);

}  // namespace cropmap::testing
