#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cropmap {

/// The value of a class map's unobserved pixels.
constexpr std::uint8_t kNoClass = 255;

using Colour = std::array<std::uint8_t, 3>;

/// Reads "#rrggbb" or "#rgb"; the hash is optional.
std::optional<Colour> parse_colour(const std::string& text);
std::string to_hex(const Colour& colour);
/// A colour for a class that was given none, distinct from those of nearby values.
Colour default_colour(int value);

struct MapClass {
  /// What the map's pixels hold, from 0 to 254.
  int value = 0;
  std::string name;
  Colour colour{};
  /// The label values or names that fall in this class. "*" takes those that no class lists.
  std::vector<std::string> labels;

  bool operator==(const MapClass&) const = default;
};

/// The classes of a map. A class's index here is its output channel in a network.
using Legend = std::vector<MapClass>;

/// One spelling for each label, so that " Wheat" equals "wheat" and "01.0" equals "1".
std::string label_key(const std::string& label);

/// Throws an InputError that names `origin` if values, names or labels repeat, or a value is out of range.
void validate(const Legend& legend, const std::string& origin);

/// The index of the class that lists `label`, leaving "*" aside. A class that lists nothing stands for its own
/// value and name.
std::optional<int> class_listing(const Legend& legend, const std::string& label);
/// The same, or else that of the class whose name it is.
std::optional<int> class_called(const Legend& legend, const std::string& label);
/// The index of the class that `label` falls in.
std::optional<int> class_of(const Legend& legend, const std::string& label);

/// A class for each label. Labels that are all whole numbers up to 254 keep their values; others count from 1.
Legend legend_from_labels(const std::vector<std::string>& labels);

/// The index of the class that stands for no crop, by its name or because it is class 0 and takes "*".
std::optional<int> background_of(const Legend& legend);
/// The index of the class for unlabelled ground, which is added if the legend has none.
int ensure_background(Legend& legend);

}  // namespace cropmap
