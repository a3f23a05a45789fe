#include "core/placement.h"

namespace cropmap {

Point Placement::ground_of(Point pixel) const {
  double rise = 0;
  // Half steps settle even on slopes that face away from the sensor.
  for (int step = 0; relief && step < 8; ++step) {
    rise += (rise_at(place(pixel, rise)) - rise) * (step == 0 ? 1 : 0.6);
  }
  return place(pixel, rise);
}

Placement affine_placement(const Affine& transform) {
  return {[inverse = transform.inverse()](Point place) { return Sight{inverse(place)}; },
          [transform](Point pixel, double /*rise*/) { return transform(pixel); }};
}

// Errors are small and vary slowly, so one step inverts them.

Placement corrected_on_ground(Placement placement, const Displacement& error) {
  placement.sight = [sight = placement.sight, error](Point place) { return sight(place + error(place)); };
  placement.place = [place = placement.place, error](Point pixel, double rise) {
    const Point apparent = place(pixel, rise);
    return apparent - error(apparent - error(apparent));
  };
  return placement;
}

Placement corrected_in_image(Placement placement, const Displacement& error) {
  placement.sight = [sight = placement.sight, error](Point place) {
    Sight seen = sight(place);
    seen.pixel = seen.pixel - error(seen.pixel - error(seen.pixel));
    return seen;
  };
  placement.place = [place = placement.place, error](Point pixel, double rise) {
    return place(pixel + error(pixel), rise);
  };
  return placement;
}

}  // namespace cropmap
