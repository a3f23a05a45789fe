#include <set>

#include "core/text.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

TEST(Source, PixelsBeyondTheGridAreInvalidAndZero) {
  const Block block =
      painted(utm_grid(3, 2), 1, [](int, int x, int y) { return 1 + x + (10 * y); })->read({-1, 1, 5, 2});
  EXPECT_EQ(block.values, (std::vector<float>{0, 11, 12, 13, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(block.valid, (std::vector<std::uint8_t>{0, 1, 1, 1, 0, 0, 0, 0, 0, 0}));
}

TEST(Source, AScatteredVisitReachesEveryPatchOnce) {
  for (int columns = 1; columns <= 13; ++columns) {
    for (int rows = 1; rows <= 13; ++rows) {
      const Window area{5, 7, (4 * columns) - 1, 4 * rows};
      std::set<std::pair<int, int>> seen;
      std::size_t pixels = 0;
      visit_scattered(area, 4, [&](const Window& patch) {
        pixels += patch.area();
        return seen.emplace(patch.x, patch.y).second;
      });
      ASSERT_EQ(std::ssize(seen), columns * rows);
      ASSERT_EQ(pixels, area.area());
    }
  }
}

TEST(Source, TheFirstScatteredPatchesCoverTheWholeArea) {
  std::set<std::pair<int, int>> ninths;
  int visits = 0;
  visit_scattered({0, 0, 30000, 30000}, 64, [&](const Window& patch) {
    ninths.emplace(patch.x / 10000, patch.y / 10000);
    return ++visits < 32;
  });
  EXPECT_EQ(ninths.size(), 9);
}

TEST(Affine, InverseUndoesARotatedTransform) {
  const Affine transform{{500000, 8, 6, 6200000, 6, -8}};
  const Point back = transform.inverse().after(transform)({12.5, 40});
  EXPECT_NEAR(back.x, 12.5, 1e-8);
  EXPECT_NEAR(back.y, 40, 1e-8);
}

TEST(Text, DatesBecomeDaysOfTheYear) {
  EXPECT_EQ(day_of_year("2023-03-01"), 60);
  EXPECT_EQ(day_of_year("2024-03-01"), 61);
  EXPECT_EQ(day_of_year("2023-02-30"), std::nullopt);
  EXPECT_EQ(day_of_year("01/02/2023"), std::nullopt);
}

TEST(Band, NamesHaveOneSpelling) {
  EXPECT_EQ(band_name("Near-Infrared"), "nir");
  EXPECT_EQ(band_name("Red edge"), "rededge");
  EXPECT_EQ(band_name("B8A"), "b8a");
  EXPECT_EQ(band_name("Band 3"), "");
}

}  // namespace
}  // namespace cropmap::testing
