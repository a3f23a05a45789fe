#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

// Pictures as data URLs, to embed in a page.
namespace cropmap::io {

/// From a file's bytes.
std::string data_url(const std::string& format, std::span<const std::uint8_t> bytes);

/// From red, green and blue, pixel by pixel.
std::string jpeg_url(int width, int height, std::span<const std::uint8_t> pixels);

/// From indices into `palette`, which has red, green, blue and opacity for each.
std::string png_url(int width, int height, std::span<const std::uint8_t> pixels,
                    std::span<const std::array<std::uint8_t, 4>> palette);

}  // namespace cropmap::io
