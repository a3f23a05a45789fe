#pragma once

#include <string_view>

// The files of these names, with their slots in double braces.
namespace cropmap::pipeline {

std::string_view page_template();
std::string_view training_template();
std::string_view photos_template();
/// sheet.css, which the last two share.
std::string_view sheet_style();

}  // namespace cropmap::pipeline
