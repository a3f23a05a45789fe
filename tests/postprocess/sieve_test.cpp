#include "postprocess/sieve.h"

#include "core/legend.h"
#include "tests/support/maps.h"

namespace cropmap::testing {
namespace {

Picture sieved(const Picture& picture, double least_pixels) {
  Picture result;
  postprocess::Sieve sieve(least_pixels, {}, [&](const RunRow& runs) {
    auto& row = result.emplace_back();
    std::size_t confidence = 0;
    for (const cropmap::Run& run : runs) {
      row.insert(row.end(), run.pixels(), run.value == kUnobserved ? kNoClass : run.value);
      confidence += run.confidence_sum;
    }
    EXPECT_EQ(confidence, (49 + result.size()) * (row.size() - std::ranges::count(row, kNoClass)));
  });
  for (int row = 0; row < std::ssize(picture); ++row) sieve.add_row(runs_in(picture, row));
  sieve.finish();
  return result;
}

struct Flooded {
  int pixels = 0;
  bool has_neighbour = false;
};

/// Stops once it has `enough` pixels.
Flooded flood(const Picture& picture, int column, int row, int enough) {
  std::vector<std::pair<int, int>> found{{column, row}};
  bool has_neighbour = false;
  for (std::size_t next = 0; next < found.size() && std::ssize(found) < enough; ++next) {
    const auto [x, y] = found[next];
    for (const auto& place : {std::pair(x - 1, y), std::pair(x + 1, y), std::pair(x, y - 1), std::pair(x, y + 1)}) {
      const auto [i, j] = place;
      if (i < 0 || j < 0 || j >= std::ssize(picture) || i >= std::ssize(picture[0]) || picture[j][i] == kNoClass)
        continue;
      has_neighbour |= picture[j][i] != picture[row][column];
      if (picture[j][i] == picture[row][column] && std::ranges::count(found, place) == 0) found.push_back(place);
    }
  }
  return {static_cast<int>(found.size()), has_neighbour};
}

TEST(Sieve, APatchJoinsTheClassWithTheLongestBorderNotTheLargestNeighbour) {
  EXPECT_EQ(sieved({{1, 1, 1, 2, 2}, {1, 1, 1, 9, 2}, {1, 1, 1, 2, 2}}, 2), (Picture(3, {1, 1, 1, 2, 2})));
}

TEST(Sieve, APatchOfExactlyTheLeastAreaAndAnIslandStay) {
  const Picture picture{{1, 1, 1, 255, 255}, {2, 2, 2, 255, 7}};
  EXPECT_EQ(sieved(picture, 3), picture);
}

TEST(Sieve, RandomMapsKeepTheirLargePatchesAndGapsAndHaveNoSmallPatchLeft) {
  for (int seed = 0; seed < 200; ++seed) {
    const Picture before = random_picture(seed, 31);
    const int least = 2 + (seed % 23);
    const Picture after = sieved(before, least);
    ASSERT_EQ(after.size(), before.size());
    for (int y = 0; y < std::ssize(before); ++y) {
      for (int x = 0; x < std::ssize(before[0]); ++x) {
        const bool stays = before[y][x] == kNoClass || flood(before, x, y, least).pixels >= least;
        ASSERT_TRUE(stays ? after[y][x] == before[y][x] : after[y][x] != kNoClass) << seed;
        const Flooded patch = flood(after, x, y, least);
        ASSERT_TRUE(stays || patch.pixels >= least || !patch.has_neighbour) << seed;
      }
    }
  }
}

TEST(Sieve, HoldsNoMoreRowsOfSpeckleThanASmallPatchCanSpan) {
  int released = 0;
  postprocess::Sieve sieve(8, {}, [&](const RunRow&) { ++released; });
  for (int row = 0; row < 300; ++row) {
    std::vector<std::uint8_t> pixels(200);
    for (int x = 0; std::uint8_t& pixel : pixels) pixel = static_cast<std::uint8_t>(9 * noise(1, x++, row));
    sieve.add_row(find_runs(pixels, 0, kNoClass));
    ASSERT_GE(released, row - 8);
  }
}

}  // namespace
}  // namespace cropmap::testing
