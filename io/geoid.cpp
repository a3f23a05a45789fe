#include "io/geoid.h"

#include <cpl_vsi_virtual.h>

#include <mutex>

#include "io/raster_source.h"
#include "io/tables.h"

namespace cropmap::io {

std::function<double(Point)> geoid_near(Point centre) {
  constexpr const char* kName = "/vsimem/cropmap/egm96.tif";
  static std::vector<GByte> bytes(geoid_table().begin(), geoid_table().end());
  static const VSIVirtualHandleUniquePtr file(VSIFileFromMemBuffer(kName, bytes.data(), bytes.size(), 0));
  Progress silent;
  const SourcePtr geoid = open_raster(kName, {}, silent);
  const Affine to_pixels = geoid->grid().transform.inverse();
  centre.x = std::remainder(centre.x, 360);
  Box middle;
  middle.add(to_pixels(centre));
  const Window window = middle.window().grown(24);

  // The table goes once round the globe, and the window may straddle its seam.
  Block heights(window, 1);
  for (const int turns : {-1, 0, 1}) {
    Block part = geoid->read(window.moved(turns * geoid->grid().width, 0).intersection(geoid->grid().window()));
    part.window = part.window.moved(-turns * geoid->grid().width, 0);
    heights.paste(part);
  }
  return [heights, to_pixels, centre](Point place) -> double {
    if (!place.finite()) return 0;
    const Point pixel = to_pixels({centre.x + std::remainder(place.x - centre.x, 360), place.y});
    const Window& window = heights.window;
    const double x = std::clamp(pixel.x - 0.5 - window.x, 0.0, window.width - 1.001);
    const double y = std::clamp(pixel.y - 0.5 - window.y, 0.0, window.height - 1.001);
    const float* upper = &heights.values[(static_cast<std::size_t>(y) * window.width) + static_cast<std::size_t>(x)];
    const float* lower = upper + window.width;
    const double right = x - std::floor(x);
    return std::lerp(std::lerp(upper[0], upper[1], right), std::lerp(lower[0], lower[1], right), y - std::floor(y));
  };
}

}  // namespace cropmap::io
