#include "io/text_file.h"

#include <cpl_string.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "core/error.h"

namespace cropmap::io {

std::string read_text_file(const std::string& path, int most_megabytes) {
  const std::streamsize most_bytes = std::streamsize{1'000'000} * most_megabytes;
  if (!std::filesystem::exists(path)) throw InputError("{} does not exist.", path);
  std::ifstream file(path, std::ios::binary);
  std::string text(most_bytes + 1, '\0');
  file.read(text.data(), most_bytes + 1);
  if (!file.eof() || file.bad())
    throw InputError("{} is not a readable text file of at most {} MB.", path, most_megabytes);
  text.resize(file.gcount());
  if (text.find('\0') != std::string::npos || CPLIsUTF8(text.c_str(), -1) == 0) {
    throw InputError("{} is not UTF-8 text. Save it as UTF-8; in a spreadsheet, as \"CSV UTF-8\".", path);
  }
  // A lone carriage return would hide the next line in a comment, and a no-break space would hide in a name.
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\u00A0", " ");
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace cropmap::io
