#pragma once

#include <cstdint>

namespace cropmap::pipeline {

/// Random numbers that are a hash of where they are needed, so that any window can be made without the rest.
struct Chance {
  std::uint64_t seed = 0;

  /// By SplitMix64's finaliser.
  std::uint64_t bits(std::int64_t first, std::int64_t second, std::uint64_t purpose) const {
    std::uint64_t mixed = (seed * 0x9e3779b97f4a7c15U) + (static_cast<std::uint64_t>(first) * 0xd1b54a32d192ed03U) +
                          (static_cast<std::uint64_t>(second) * 0xabc98388fb8fac03U) +
                          ((purpose + 1) * 0x8cb92ba72f3d8dd7U);
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31U);
  }

  /// Uniform from 0 to 1, for whole `first` and `second`.
  double operator()(double first, double second, std::uint64_t purpose) const {
    return static_cast<double>(bits(static_cast<std::int64_t>(first), static_cast<std::int64_t>(second), purpose) >>
                               11U) *
           0x1p-53;
  }
};

}  // namespace cropmap::pipeline
