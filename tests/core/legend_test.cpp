#include "core/legend.h"

#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

TEST(Legend, LabelsFallInTheClassThatListsThem) {
  const Legend legend{{0, "other", {}, {"*"}}, {1, "grains", {}, {"21", "Winter Wheat"}}, {5, "maize", {}, {}}};
  EXPECT_EQ(class_of(legend, "21.0"), 1);
  EXPECT_EQ(class_of(legend, " winter wheat"), 1);
  EXPECT_EQ(class_of(legend, "MAIZE"), 2);
  EXPECT_EQ(class_of(legend, "5"), 2);
  EXPECT_EQ(class_of(legend, "1"), 0);
  EXPECT_EQ(class_listing(legend, "1"), std::nullopt);
}

TEST(Legend, SmallNumbersKeepTheirValuesAndOtherLabelsCountFromOne) {
  EXPECT_EQ(legend_from_labels({"24", "5"})[1].value, 24);
  EXPECT_EQ(legend_from_labels({"260", "1"})[1].value, 2);
  EXPECT_EQ(legend_from_labels({"wheat", "Wheat", "barley"}).size(), 2);
}

TEST(Legend, UnlabelledGroundNeverJoinsACrop) {
  Legend crops{{0, "wheat", {}, {}}, {1, "more crops", {}, {"*"}}};
  EXPECT_EQ(crops[ensure_background(crops)].name, "background");
  EXPECT_EQ(crops.size(), 3);
  Legend with_other{{1, "wheat", {}, {}}, {9, "Other", {}, {}}};
  EXPECT_EQ(ensure_background(with_other), 1);
  EXPECT_EQ(with_other.size(), 2);
}

}  // namespace
}  // namespace cropmap::testing
