#include "io/uav_camera.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/tables.h"

namespace cropmap::io {
namespace {

std::vector<CsvRecord> built_in_rows() { return parse_csv(camera_table(), "the built-in table", {"camera"}); }

/// A name may leave out its maker or the end of its model, as long as one camera is left.
std::vector<CsvRecord> rows_of(const std::string& wanted) {
  std::vector<std::string> names = uav_camera_names();
  const auto ends_so = [&](const std::string& name) { return squeezed(name).ends_with(squeezed(wanted)); };
  const bool exact = std::ranges::count_if(names, ends_so) == 1;
  std::erase_if(names, [&](const std::string& name) {
    return exact ? !ends_so(name) : squeezed(name).find(squeezed(wanted)) == std::string::npos;
  });
  if (names.size() != 1) {
    throw InputError("--camera takes one of {}, or a CSV file with the columns band and wavelength; not '{}'.",
                     listed(uav_camera_names()), wanted);
  }
  std::vector<CsvRecord> rows = built_in_rows();
  std::erase_if(rows, [&](const CsvRecord& row) { return row["camera"] != names[0]; });
  return rows;
}

}  // namespace

std::vector<std::string> uav_camera_names() {
  std::vector<std::string> names;
  for (const CsvRecord& row : built_in_rows()) {
    if (names.empty() || names.back() != row["camera"]) names.push_back(row["camera"]);
  }
  return names;
}

std::vector<Band> uav_camera(const std::string& name_or_path) {
  const bool is_file = std::filesystem::is_regular_file(name_or_path);
  std::vector<Band> bands;
  for (const CsvRecord& row : is_file ? read_csv(name_or_path, {"band", "wavelength"}) : rows_of(name_or_path)) {
    const Band band{band_name(row["band"]), row.number("wavelength")};
    if (band.name.empty() || std::ranges::count(bands, band.name, &Band::name) > 0 || band.wavelength_nm < 200) {
      throw InputError("{}, row {}: each band needs a name of its own, such as nir, and a wavelength in nanometres.",
                       row.path, row.row);
    }
    bands.push_back(band);
  }
  if (bands.empty()) throw InputError("{} lists no band.", name_or_path);
  std::ranges::sort(bands, {}, &Band::wavelength_nm);
  return bands;
}

}  // namespace cropmap::io
