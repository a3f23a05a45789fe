#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cropmap {

/// Lowers ASCII letters and leaves every other byte alone.
std::string lower_case(std::string_view text);
/// In lower case, without spaces, hyphens or underscores: one spelling for a name however it is typed.
std::string squeezed(std::string_view text);
std::string trimmed(std::string_view text);
/// The trimmed parts between separators, without the empty ones.
std::vector<std::string> split_list(std::string_view text, char separator);
std::string joined(std::span<const std::string> items, std::string_view separator);
/// Joins with commas for a message, shortening a long list.
std::string listed(const std::vector<std::string>& items);

/// In square metres where hectares would round to nothing.
std::string area_text(double hectares);

/// The day of the year, from 1, of a date written as YYYY-MM-DD; no value for any other text.
std::optional<int> day_of_year(const std::string& date);

/// Numbers separated by spaces, commas or bars; no value if any part is not a finite number.
std::optional<std::vector<double>> parse_numbers(std::string text);

/// The number that the whole of `text` spells, if any.
template <typename Number>
std::optional<Number> parse_number(const std::string& text, auto... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return number;
}

}  // namespace cropmap
