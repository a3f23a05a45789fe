#include "core/text.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>
#include <iomanip>
#include <ranges>
#include <sstream>

#include "core/pixel_areas.h"

namespace cropmap {

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string squeezed(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  return name;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kBlanks) - first + 1));
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto range : std::views::split(text, separator)) {
    std::string part = trimmed({range.begin(), range.end()});
    if (!part.empty()) parts.push_back(std::move(part));
  }
  return parts;
}

std::string joined(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t kMostShown = 16;
  if (items.size() <= kMostShown) return joined(items, ", ");
  return std::format("{} and {} more", joined(std::span(items).first(kMostShown), ", "), items.size() - kMostShown);
}

std::optional<std::vector<double>> parse_numbers(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter == ',' || letter == '|'; }, ' ');
  std::vector<double> numbers;
  for (const std::string& part : split_list(text, ' ')) {
    const auto number = parse_number<double>(part);
    if (!number || !std::isfinite(*number)) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::string area_text(double hectares) {
  if (hectares == 0 || hectares >= 0.1) return std::format("{:.2f} ha", hectares);
  return std::format("{:.1f} m2", hectares * kSquareMetresPerHectare);
}

std::optional<int> day_of_year(const std::string& date) {
  // GCC 13, which the GPU check is built with on many hosts, has no std::chrono::parse.
  std::tm parts{};
  if (date.size() != 10 || !(std::istringstream(date) >> std::get_time(&parts, "%Y-%m-%d"))) return std::nullopt;
  const auto day = std::chrono::year(1900 + parts.tm_year) / (parts.tm_mon + 1) / parts.tm_mday;
  if (!day.ok()) return std::nullopt;
  return static_cast<int>((std::chrono::sys_days(day) - std::chrono::sys_days(day.year() / 1 / 1)).count()) + 1;
}

}  // namespace cropmap
