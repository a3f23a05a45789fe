#pragma once

#include <format>

#include "pipeline/simulation/gaofen.h"
#include "tests/support/program.h"

namespace cropmap::testing {

/// A file of the simulated delivery in `folder`, by the end of its name.
inline std::string member(const std::string& folder, const std::string& ending) {
  return std::format("{}/{}{}", folder, pipeline::SimulatedGaofen::kProduct, ending);
}

inline void replace_in(const std::string& path, const std::string& from, const std::string& to) {
  std::string text = read_text(path);
  write_text(path, text.replace(text.find(from), from.size(), to));
}

/// `other`, whose pixels line up with those of `image`, on the window of `image`.
inline Block lined_up(const std::string& other, const Source& image) {
  const SourcePtr source = open_image(other);
  const Point corner = source->grid().transform.inverse()(image.grid().transform({}));
  EXPECT_LT(length(corner - Point{std::round(corner.x), std::round(corner.y)}), 1e-4);
  Block block = source->read(
      image.grid().window().moved(static_cast<int>(std::lround(corner.x)), static_cast<int>(std::lround(corner.y))));
  block.window = image.grid().window();
  return block;
}

}  // namespace cropmap::testing
