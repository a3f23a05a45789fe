#pragma once

#include <functional>
#include <optional>

#include "core/source.h"

namespace cropmap {

/// The pixel that shows one place, depending on how far that place rises above the scene's base height.
struct Sight {
  Point pixel;
  Point per_metre{};
  Point per_square_metre{};

  Point at(double rise) const { return pixel + ((per_metre + (per_square_metre * rise)) * rise); }
};

/// How far the ground rises above the scene's base height, in metres.
struct Relief {
  /// Roughly, at a point in map coordinates.
  std::function<double(Point)> at;
  /// Exactly, at every pixel of a grid.
  std::function<SourcePtr(const Grid&)> on;
};

/// Where an image lies in the map coordinates of a scene. A sensor model, a change of CRS and any corrections all
/// compose into one of these, so that the image is resampled only once. Any thread may call it. What has no answer
/// comes back as NaN.
struct Placement {
  std::function<Sight(Point place)> sight;
  std::function<Point(Point pixel, double rise)> place;
  std::optional<Relief> relief = std::nullopt;

  double rise_at(Point ground) const { return relief ? relief->at(ground) : 0; }
  Point pixel_of(Point ground) const { return sight(ground).at(rise_at(ground)); }
  /// Where the line of sight through a pixel meets the ground.
  Point ground_of(Point pixel) const;
};

/// For an image whose `transform` leads from its pixels to the scene's map coordinates.
Placement affine_placement(const Affine& transform);

using Displacement = std::function<Point(Point)>;

/// For an image that shows each place where `placement` expects that place plus `error`, in map units.
Placement corrected_on_ground(Placement placement, const Displacement& error);
/// For an image each of whose pixels shows what `placement` expects at that pixel plus `error`.
Placement corrected_in_image(Placement placement, const Displacement& error);

struct PlacedImage {
  SourcePtr source;
  Placement placement;
};

}  // namespace cropmap
