#pragma once

#include <string_view>

// The files in tables/, which are built into the program.
namespace cropmap::io {

std::string_view calibration_table();
std::string_view camera_table();
std::string_view atmosphere_table();
std::string_view geoid_table();

}  // namespace cropmap::io
