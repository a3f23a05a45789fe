#include "core/band.h"

#include <algorithm>
#include <array>
#include <format>
#include <map>

#include "core/text.h"

namespace cropmap {
namespace {

constexpr std::array<std::string_view, 5> kKindNames{"unknown", "dn", "toa", "surface", "colour8"};

}  // namespace

std::string band_name(std::string_view text) {
  const std::string name = squeezed(text);
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (stem.empty() || stem == "band" || stem == "layer") return {};
  static const std::map<std::string, std::string> synonyms{
      {"b", "blue"},      {"g", "green"},          {"r", "red"},       {"re", "rededge"},   {"nearinfrared", "nir"},
      {"nearir", "nir"},  {"rededge1", "rededge"}, {"re1", "rededge"}, {"re2", "rededge2"}, {"panchro", "pan"},
      {"lwir", "thermal"}};
  const auto synonym = synonyms.find(name);
  return synonym == synonyms.end() ? name : synonym->second;
}

std::string name_on_date(const std::string& name, int date) {
  return date == 1 || name.empty() ? name : std::format("{}@{}", name, date);
}

bool is_index(const Band& band) {
  const std::string name = band.name.substr(0, band.name.find('@'));
  return name == "ndvi" || name == "ndre" || name == "gndvi";
}

std::string describe(const std::vector<Band>& bands) {
  std::vector<std::string> names;
  for (const Band& band : bands) {
    names.push_back(band.name.empty() ? "unnamed" : band.name);
    if (band.wavelength_nm) names.back() += std::format(" ({:g} nm)", *band.wavelength_nm);
  }
  return listed(names);
}

std::string to_string(ValueKind kind) { return std::string(kKindNames.at(static_cast<std::size_t>(kind))); }

std::optional<ValueKind> parse_value_kind(std::string_view text) {
  const auto* found = std::ranges::find(kKindNames, text);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<ValueKind>(found - kKindNames.begin());
}

}  // namespace cropmap
