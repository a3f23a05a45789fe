#pragma once

#include <vector>

#include "core/grid.h"

namespace cropmap::preprocess {

/// A displacement measured at one point.
struct Shift {
  Point at;
  Point by;
};

Point mean_of(const std::vector<Shift>& shifts);
/// The largest group of shifts that lie within `distance` of one of them.
std::vector<Shift> largest_group(const std::vector<Shift>& shifts, double distance);

/// A smooth displacement through noisy measurements, some of which may be wrong.
class ShiftField {
 public:
  /// It is constant, affine or, if it `may_bend`, curved: whichever best predicts each measurement from the others.
  /// Those far off the rest are left out, unless they are within `tolerance`. `shifts` is not empty.
  ShiftField(std::vector<Shift> shifts, const Box& extent, bool may_bend, double tolerance);

  /// Beyond the extent, it keeps the value at the edge.
  Point operator()(Point point) const;

  /// The measurements that were kept.
  const std::vector<Shift>& shifts() const { return shifts_; }
  Point mean() const { return mean_of(shifts_); }
  /// The root mean square error in predicting each of them from the others; 0 if there is only one.
  double residual() const { return residual_; }

 private:
  static constexpr int kNodes = 49;

  std::vector<Shift> shifts_;
  Box extent_;
  double residual_ = 0;
  std::vector<Point> nodes_;
};

}  // namespace cropmap::preprocess
