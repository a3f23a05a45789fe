#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cropmap {

struct Band {
  /// In the form that `band_name` gives; empty if unknown.
  std::string name;
  std::optional<double> wavelength_nm = std::nullopt;
  /// Only for the later dates of a stack.
  std::optional<int> day_of_year = std::nullopt;

  bool operator==(const Band&) const = default;
};

/// One spelling for each band: "Near-Infrared" becomes "nir". Text that only numbers a band gives an empty name.
std::string band_name(std::string_view text);
/// The name of a band in a stack of dates, which count from 1: "nir", "nir@2" and so on.
std::string name_on_date(const std::string& name, int date);
/// Whether it is NDVI, NDRE or GNDVI, of any date.
bool is_index(const Band& band);
/// The bands as a message lists them.
std::string describe(const std::vector<Band>& bands);

/// What a source's numbers measure.
enum class ValueKind : std::uint8_t { unknown, dn, toa, surface, colour8 };

std::string to_string(ValueKind kind);
std::optional<ValueKind> parse_value_kind(std::string_view text);

/// The distribution of one band's valid values.
struct BandStatistics {
  double mean = 0;
  double deviation = 1;
  /// The 2nd and 98th percentiles.
  double low = 0;
  double high = 0;
};

}  // namespace cropmap
