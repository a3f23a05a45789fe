#include "pipeline/cli/console.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/locations.h"

namespace cropmap::pipeline::cli {

std::string duration_text(double seconds) {
  if (seconds < 10) return std::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole < 60) return std::format("{} s", whole);
  if (whole < 3600) return std::format("{} min {:02} s", whole / 60, whole % 60);
  return std::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

void Console::clear_bar() {
  if (bar_shown_) out_ << "\r\033[K" << std::flush;
  bar_shown_ = false;
}

void Console::note(const std::string& message) {
  if (quiet_) return;
  clear_bar();
  out_ << io::without_secrets(message) << '\n';
}

void Console::warn(const std::string& text) {
  const std::string message = io::without_secrets(text);
  if (std::ranges::count(warnings_, message) > 0) return;
  warnings_.push_back(message);
  clear_bar();
  out_ << "Warning: " << message << '\n';
}

void Console::advance(const std::string& task, double fraction) {
  if (task != task_ || fraction < fraction_) {
    task_ = task;
    state_.clear();
    first_fraction_ = fraction;
    since_task_began_ = since_shown_ = {};
  }
  fraction_ = fraction;
  if (quiet_ || fraction <= first_fraction_ || since_shown_.seconds() < (is_terminal_ ? 0.2 : 30)) return;
  since_shown_ = {};
  const std::string left = duration_text(since_task_began_.seconds() * (1 - fraction) / (fraction - first_fraction_));
  if (!is_terminal_) {
    out_ << std::format("{}: {:.0f}%, {} left{}\n", task, 100 * fraction, left, state_);
    return;
  }
  const std::string bar(static_cast<std::size_t>(30 * fraction), '#');
  out_ << std::format("\r{} [{:.<30}] {:3.0f}%, {} left{}\033[K", task, bar, 100 * fraction, left, state_)
       << std::flush;
  bar_shown_ = true;
}

}  // namespace cropmap::pipeline::cli
