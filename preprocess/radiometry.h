#pragma once

#include <span>
#include <vector>

#include "core/encoding.h"
#include "core/source.h"

namespace cropmap::preprocess {

/// Turns a band's value v into y / (1 + albedo y), where y = gain v + offset. The albedo is the atmosphere's, which
/// sends light back to the ground; without it this is a straight line.
struct Response {
  double gain = 1;
  double offset = 0;
  double albedo = 0;

  double operator()(double value) const;
  double inverse(double result) const;
  /// The response that applies the straight line `first` and then this one.
  Response after(const Response& first) const { return {gain * first.gain, (gain * first.offset) + offset, albedo}; }
};

/// Each band through its response, which gives values of `kind`.
SourcePtr converted(SourcePtr source, std::vector<Response> responses, ValueKind kind);

/// The values, to the last bit, that come back from a file written with `encoding`.
SourcePtr rounded(SourcePtr source, const Encoding& encoding);

/// The least-squares line through points of (reading, reflectance); through zero as well if all reflectances are equal.
Response empirical_line(std::span<const Point> panels);

}  // namespace cropmap::preprocess
