#include "core/legend.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace cropmap {
namespace {

std::optional<int> index_where(const Legend& legend, const auto& matches) {
  const auto found = std::ranges::find_if(legend, matches);
  if (found == legend.end()) return std::nullopt;
  return static_cast<int>(found - legend.begin());
}

std::optional<int> class_value_of(const std::string& label) {
  const auto number = parse_number<int>(label_key(label));
  return number && *number >= 0 && *number < int{kNoClass} ? number : std::nullopt;
}

}  // namespace

std::optional<Colour> parse_colour(const std::string& text) {
  std::string digits = text.starts_with('#') ? text.substr(1) : text;
  if (digits.size() == 3) digits = {digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]};
  const auto packed = parse_number<unsigned>(digits, 16);
  if (digits.size() != 6 || !packed) return std::nullopt;
  return Colour{static_cast<std::uint8_t>(*packed >> 16U), static_cast<std::uint8_t>(*packed >> 8U),
                static_cast<std::uint8_t>(*packed)};
}

std::string to_hex(const Colour& colour) { return std::format("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]); }

Colour default_colour(int value) {
  if (value == 0) return {189, 189, 189};
  // The golden angle round the colour wheel, at three levels of lightness.
  const double hue = (value * 2.399963) - 1.6;
  const double lightness = 125 + (22 * std::abs(value % 3));
  const auto channel = [&](double phase) {
    return static_cast<std::uint8_t>(lightness + (85 * std::cos(hue - phase)));
  };
  return {channel(0), channel(2.094), channel(4.189)};
}

std::string label_key(const std::string& label) {
  const std::string text = trimmed(label);
  const auto number = parse_number<double>(text);
  if (number && std::abs(*number) < 1e15) return std::format("{:.15g}", *number);
  return lower_case(text);
}

void validate(const Legend& legend, const std::string& origin) {
  if (legend.empty()) throw InputError("{} lists no class.", origin);
  std::set<int> values;
  std::set<std::string> names;
  std::map<std::string, const MapClass*> owners;
  for (const MapClass& entry : legend) {
    if (entry.value < 0 || entry.value >= int{kNoClass}) {
      throw InputError("{}: class '{}' has the value {}. Use 0 to 254; 255 marks unobserved ground.", origin,
                       entry.name, entry.value);
    }
    if (!values.insert(entry.value).second) throw InputError("{}: two classes have the value {}.", origin, entry.value);
    if (!names.insert(entry.name).second) throw InputError("{}: two classes are named '{}'.", origin, entry.name);
    for (const std::string& label : entry.labels) {
      const MapClass* owner = owners.emplace(label_key(label), &entry).first->second;
      if (owner != &entry) {
        throw InputError("{}: both '{}' and '{}' list the label '{}'.", origin, owner->name, entry.name, label);
      }
    }
  }
}

std::optional<int> class_listing(const Legend& legend, const std::string& label) {
  const std::string key = label_key(label);
  const auto lists = [&](const MapClass& entry) {
    return std::ranges::any_of(entry.labels, [&](const std::string& own) { return label_key(own) == key; });
  };
  if (const auto index = index_where(legend, lists)) return index;
  return index_where(legend, [&](const MapClass& entry) {
    return entry.labels.empty() && (key == std::to_string(entry.value) || key == label_key(entry.name));
  });
}

std::optional<int> class_called(const Legend& legend, const std::string& label) {
  if (const auto index = class_listing(legend, label)) return index;
  return index_where(legend, [key = label_key(label)](const MapClass& entry) { return label_key(entry.name) == key; });
}

std::optional<int> class_of(const Legend& legend, const std::string& label) {
  const auto index = class_listing(legend, label);
  return index ? index : class_listing(legend, "*");
}

Legend legend_from_labels(const std::vector<std::string>& labels) {
  std::map<std::string, std::string> distinct;
  for (const std::string& label : labels) distinct.emplace(label_key(label), trimmed(label));
  if (distinct.size() >= kNoClass) {
    throw InputError("The labels have {} different values, and a map holds at most 254. Group them with --classes.",
                     distinct.size());
  }
  const bool numbered =
      std::ranges::all_of(labels, [](const auto& label) { return class_value_of(label).has_value(); });
  Legend legend;
  for (const auto& [key, label] : distinct) {
    const int value = numbered ? class_value_of(label).value_or(0) : static_cast<int>(legend.size()) + 1;
    legend.push_back({value, label, default_colour(value), {label}});
  }
  std::ranges::sort(legend, {}, &MapClass::value);
  return legend;
}

std::optional<int> background_of(const Legend& legend) {
  const auto named_background = [](const MapClass& entry) {
    const std::string name = lower_case(entry.name);
    return name == "background" || name == "other" || name == "non-crop";
  };
  if (const auto index = index_where(legend, named_background)) return index;
  // Value 0 is the usual background, but only a class that takes "everything else" is known to be one.
  const auto rest = class_listing(legend, "*");
  return rest && legend[*rest].value == 0 ? rest : std::nullopt;
}

int ensure_background(Legend& legend) {
  if (const auto index = background_of(legend)) return *index;
  int value = 0;
  while (index_where(legend, [&](const MapClass& entry) { return entry.value == value; })) ++value;
  if (value >= int{kNoClass}) throw InputError("The legend has no value left for a background class.");
  const auto place = std::ranges::find_if(legend, [&](const MapClass& entry) { return entry.value > value; });
  const auto index = static_cast<int>(place - legend.begin());
  // It lists its own name so that it never claims a label that equals its value.
  legend.insert(place, {value, "background", default_colour(0), {"background"}});
  return index;
}

}  // namespace cropmap
