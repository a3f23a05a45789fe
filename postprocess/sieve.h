#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "core/pixel_areas.h"
#include "core/runs.h"

namespace cropmap::postprocess {

/// Merges small patches into their neighbours as a map's rows go by. A patch takes the class with which it shares the
/// longest border, until it is part of one that is large enough. Unobserved ground neither gives nor takes, so an
/// island in it stays. A row is held only while a patch in it is still too small.
class Sieve {
 public:
  /// `least_area` is in the unit of `areas`.
  Sieve(double least_area, PixelAreas areas, std::function<void(RunRow)> consume)
      : least_area_(least_area * (1 - 1e-9)), areas_(std::move(areas)), consume_(std::move(consume)) {}

  /// Takes the next row, from the top down.
  void add_row(RunRow runs);
  void finish();

 private:
  /// In place of a patch, for a run whose class is final.
  static constexpr int kSettled = -1;

  struct Row {
    RunRow runs;
    std::vector<int> patches;
    int unsettled = 0;
  };
  struct Place {
    int row;
    int run;
  };
  struct Patch {
    std::vector<Place> runs;
    double area = 0;
    int last_row = 0;
  };
  struct Contact {
    Place place;
    int length;
  };
  struct Border {
    int value;
    int length;
    double largest_patch;
  };

  Row& row(int number) { return rows_[number - first_row_]; }
  Run& run_at(Place place) { return row(place.row).runs[place.run]; }
  int& patch_at(Place place) { return row(place.row).patches[place.run]; }
  int next_row() const { return first_row_ + static_cast<int>(rows_.size()); }

  int new_patch(Place place);
  int settle(int patch);
  int join(int first, int second);
  void find_contacts(int patch);
  void dissolve(int patch);
  void dissolve_patches_ending_in(int number);
  void release_settled_rows();

  double least_area_;
  PixelAreas areas_;
  std::function<void(RunRow)> consume_;
  /// It keeps the last row that was released, which small patches may touch.
  std::deque<Row> rows_;
  int first_row_ = 0;
  int released_ = 0;
  std::vector<Patch> patches_;
  std::vector<int> unused_;
  std::vector<Contact> contacts_;
  std::vector<Border> borders_;
};

}  // namespace cropmap::postprocess
