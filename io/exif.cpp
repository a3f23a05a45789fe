#include "io/exif.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

namespace cropmap::io {
namespace {

using Offset = std::int64_t;

/// What lies beyond the file reads as zero.
class Bytes {
 public:
  explicit Bytes(const std::filesystem::path& path) : file_(path, std::ios::binary) {}

  std::string text(Offset at, int count) {
    std::string bytes(count, '\0');
    file_.clear();
    file_.seekg(at).read(bytes.data(), count);
    return bytes;
  }

  Offset number(Offset at, int count, bool big_endian) {
    std::string bytes = text(at, count);
    if (!big_endian) std::ranges::reverse(bytes);
    Offset value = 0;
    for (const char byte : bytes) value = (256 * value) + static_cast<std::uint8_t>(byte);
    return value;
  }

 private:
  std::ifstream file_;
};

constexpr int kMostChunks = 100'000;

std::optional<Offset> find_jpeg_tags(Bytes& bytes) {
  Offset at = 2;
  for (int chunk = 0; chunk < kMostChunks; ++chunk) {
    const std::string head = bytes.text(at, 8);
    if (head[0] != '\xff' || head[1] == '\xda') break;
    if (head[1] == '\xe1' && head.ends_with("Exif")) return at + 10;
    at += 2 + bytes.number(at + 2, 2, true);
  }
  return std::nullopt;
}

/// Where the TIFF structure starts that holds the tags.
std::optional<Offset> find_tags(Bytes& bytes) {
  const std::string start = bytes.text(0, 4);
  if (start.starts_with("II*") || start == std::string("MM\0*", 4)) return 0;
  if (start.starts_with("\xff\xd8")) return find_jpeg_tags(bytes);
  const bool is_png = start.ends_with("PNG");
  if (!is_png && start != "RIFF") return std::nullopt;
  Offset at = is_png ? 8 : 12;
  for (int chunk = 0; chunk < kMostChunks; ++chunk) {
    const std::string head = bytes.text(at, 12);
    const std::string kind = head.substr(is_png ? 4 : 0, 4);
    if (kind == "eXIf" || kind == "EXIF") return at + (head.ends_with("Exif") ? 14 : 8);
    if (kind[0] == '\0') break;
    at += is_png ? 12 + bytes.number(at, 4, true) : 8 + ((bytes.number(at + 4, 4, false) + 1) / 2 * 2);
  }
  return std::nullopt;
}

class Tags {
 public:
  Tags(Bytes& bytes, Offset origin) : bytes_(bytes), origin_(origin), big_endian_(bytes.text(origin, 2) == "MM") {}

  Exif read() const {
    constexpr int kOrientation = 0x112;
    constexpr int kGps = 0x8825;
    Exif exif;
    const Directory first = directory(number(4, 4));
    if (const Offset turn = first.contains(kOrientation) ? number(first.at(kOrientation), 2) : 0;
        turn >= 1 && turn <= 8)
      exif.orientation = static_cast<int>(turn);
    if (!first.contains(kGps)) return exif;
    const Directory gps = directory(number(first.at(kGps), 4));
    const Point place{degrees(gps, 3, "W"), degrees(gps, 1, "S")};
    // A camera without a fix writes zeros.
    if (std::abs(place.x) <= 180 && std::abs(place.y) <= 90 && (place.x != 0 || place.y != 0)) exif.position = place;
    return exif;
  }

 private:
  /// Where each tag's value, or the pointer to it, is.
  using Directory = std::map<Offset, Offset>;

  Offset number(Offset at, int count) const { return bytes_.number(origin_ + at, count, big_endian_); }

  Directory directory(Offset at) const {
    constexpr Offset kMostTags = 512;
    Directory tags;
    const Offset count = std::min(number(at, 2), kMostTags);
    for (Offset entry = at + 2; entry < at + 2 + (12 * count); entry += 12) tags[number(entry, 2)] = entry + 8;
    return tags;
  }

  /// The tag after `hemisphere` has degrees, minutes and seconds, as fractions.
  double degrees(const Directory& gps, int hemisphere, const char* negative) const {
    if (!gps.contains(hemisphere) || !gps.contains(hemisphere + 1)) return NAN;
    double angle = 0;
    Offset at = number(gps.at(hemisphere + 1), 4);
    for (const double unit : {1, 60, 3600}) {
      const auto numerator = static_cast<double>(number(at, 4));
      if (numerator != 0) angle += numerator / static_cast<double>(number(at + 4, 4)) / unit;
      at += 8;
    }
    return bytes_.text(origin_ + gps.at(hemisphere), 1) == negative ? -angle : angle;
  }

  Bytes& bytes_;
  Offset origin_;
  bool big_endian_;
};

}  // namespace

Exif read_exif(const std::filesystem::path& path) {
  Bytes bytes(path);
  const std::optional<Offset> origin = find_tags(bytes);
  return origin ? Tags(bytes, *origin).read() : Exif();
}

}  // namespace cropmap::io
