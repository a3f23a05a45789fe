#include <set>

#include "core/legend.h"
#include "postprocess/mosaic/border_joiner.h"
#include "postprocess/mosaic/offsets.h"
#include "postprocess/mosaic/overlay.h"
#include "tests/support/maps.h"

namespace cropmap::testing {
namespace {

using postprocess::CellIndex;

/// Traces each cell of `picture` alone, and joins them.
std::vector<Field> trace_by_cells(const Picture& picture, int size, double tolerance, std::size_t vertex_limit) {
  std::vector<Field> fields;
  const auto keep = [&](CellIndex cell, Field field) {
    for (Ring& ring : field.rings) {
      for (Corner& corner : ring) corner = {corner.x + (cell.column * size), corner.y + (cell.row * size)};
    }
    fields.push_back(std::move(field));
  };
  std::map<CellIndex, std::vector<Field>> pieces;
  std::map<CellIndex, postprocess::BorderJoiner::Cell> cells;
  for (const Window& part :
       split({0, 0, static_cast<int>(picture[0].size()), static_cast<int>(picture.size())}, size)) {
    const CellIndex cell{part.y / size, part.x / size};
    postprocess::CellTracer tracer(
        {size, size, {}, {}, {}}, {0, 0, part.width, part.height}, {{tolerance}, vertex_limit, "parts"},
        [&](const Field& field, bool is_piece) { is_piece ? pieces[cell].push_back(field) : keep(cell, field); });
    for (int row = part.y; row < part.bottom(); ++row)
      tracer.add_row(find_runs(std::span(picture[row]).subspan(part.x, part.width), 0, kNoClass));
    cells[cell] = {"", tracer.finish()};
  }
  const postprocess::BorderJoiner joiner(cells, size, vertex_limit);
  for (const auto& entry : cells)
    joiner.join(
        entry.first, [&](CellIndex other) { return pieces.at(other); },
        [&](const Field& field) { keep(entry.first, field); });
  return fields;
}

/// The class and the size of each patch, by flood fill.
std::multiset<std::pair<int, std::int64_t>> patches_in(Picture picture) {
  std::multiset<std::pair<int, std::int64_t>> patches;
  for (int row = 0; row < std::ssize(picture); ++row) {
    for (int column = 0; column < std::ssize(picture[0]); ++column) {
      const int value = picture[row][column];
      std::int64_t pixels = 0;
      for (std::vector<Corner> open{{column, row}}; value != int{kNoClass} && !open.empty();) {
        const auto [x, y] = open.back();
        open.pop_back();
        if (x < 0 || y < 0 || y == std::ssize(picture) || x == std::ssize(picture[0]) ||
            std::cmp_not_equal(picture[y][x], value))
          continue;
        picture[y][x] = kNoClass;
        ++pixels;
        open.insert(open.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
      }
      if (pixels > 0) patches.emplace(value, pixels);
    }
  }
  return patches;
}

using Cells = InTemporaryFolder;

TEST_F(Cells, JoinIntoOneValidPolygonForEachPatch) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const Picture picture = random_picture(seed, 48);
    const double tolerance = std::array{0.0, 1.5, 4.0}.at(seed % 3);
    const std::vector<Field> fields = trace_by_cells(picture, 5 + (seed % 13), tolerance, 1'000'000);
    std::multiset<std::pair<int, std::int64_t>> patches;
    for (const Field& field : fields) patches.emplace(field.class_value, field.pixels);
    ASSERT_EQ(patches, patches_in(picture));
    expect_valid_coverage(as_features(fields));
    if (tolerance == 0) expect_exact_cover(picture, fields);
  }
}

TEST_F(Cells, PatchesOverTheVertexLimitStayInPiecesThatStillFitTogether) {
  std::size_t extra_pieces = 0;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Picture picture = random_picture(seed, 48);
    const std::vector<Field> fields = trace_by_cells(picture, 8 + (seed % 9), 0, 60);
    expect_exact_cover(picture, fields);
    extra_pieces += fields.size() - patches_in(picture).size();
  }
  EXPECT_GT(extra_pieces, 100);
}

/// A letter is a class, and a dot is unobserved.
ClassBlock view_of(const std::vector<std::string>& rows, std::uint8_t confidence) {
  ClassBlock block{{0, 0, static_cast<int>(rows[0].size()), static_cast<int>(rows.size())}, {}, {}};
  for (const std::string& row : rows) {
    for (const char letter : row) {
      block.classes.push_back(letter == '.' ? kNoClass : letter);
      block.confidence.push_back(letter == '.' ? kNoClass : confidence);
    }
  }
  return block;
}

std::vector<std::uint8_t> overlaid(const ClassBlock& first, const ClassBlock& second, bool by_confidence = true) {
  postprocess::Mosaic mosaic(first.window);
  mosaic.add(first, 1, by_confidence);
  mosaic.add(second, 2, by_confidence);
  return mosaic.map.classes;
}

TEST(Overlay, GivesAWholePatchToTheHigherMeanConfidence) {
  const ClassBlock first = view_of({"oooooo", "oaaaao", "oooooo"}, 80);
  ClassBlock second = view_of({"oooooo", "obbbbo", "oooooo"}, 70);
  second.confidence[7] = 100;
  EXPECT_EQ(overlaid(first, second), first.classes);
  second.confidence[8] = 100;
  EXPECT_EQ(overlaid(first, second), second.classes);
  EXPECT_EQ(overlaid(first, second, false), first.classes);
}

TEST(Overlay, AFieldThatOneSceneSeesWholeIsNotCutByTheOthersCloudOrEdge) {
  const ClassBlock cut = view_of({"oooo..", "oaaa..", "oaaa..", "oooo.."}, 99);
  const ClassBlock whole = view_of({"oooooo", "obbbbo", "obbbbo", "oooooo"}, 51);
  EXPECT_EQ(overlaid(cut, whole), whole.classes);
  EXPECT_EQ(overlaid(whole, cut), whole.classes);
  EXPECT_EQ(overlaid(cut, whole, false), whole.classes);
}

TEST(Overlay, ASceneWithinAnotherIsNoCutField) {
  const ClassBlock small = view_of({"....", ".aa.", ".aa.", "...."}, 99);
  EXPECT_EQ(overlaid(view_of({"bbbb", "bbbb", "bbbb", "bbbb"}, 60), small),
            view_of({"bbbb", "baab", "baab", "bbbb"}, 0).classes);
}

/// Ties between the neighbours in rows of five.
std::vector<postprocess::Tie> ties_of(const std::vector<Point>& errors) {
  std::vector<postprocess::Tie> ties;
  for (int second = 1; second < std::ssize(errors); ++second) {
    for (const int first : {second - 1, second - 4, second - 5, second - 6}) {
      if (first >= 0) ties.push_back({first, second, errors[second] - errors[first]});
    }
  }
  return ties;
}

std::vector<Point> random_errors(int count) {
  std::vector<Point> errors;
  errors.reserve(count);
  for (int scene = 0; scene < count; ++scene)
    errors.push_back(Point{noise(3, scene, 0) - 0.5, noise(3, scene, 1) - 0.5} * 100);
  return errors;
}

TEST(Shifts, AControlledSceneAnchorsTheRestAndAWrongTieIsOutvoted) {
  std::vector<Point> errors = random_errors(25);
  errors[3] = {};
  std::vector<postprocess::Tie> ties = ties_of(errors);
  ties[40].offset = {70, -90};
  std::vector<postprocess::Standing> scenes(errors.size());
  scenes[3].controlled = true;
  for (auto error = errors.begin(); const Point shift : adjust_shifts(scenes, ties, 3))
    EXPECT_LT(length(shift + *error++), 0.2);
}

TEST(Shifts, WithoutControlTheScenesThatAgreeStay) {
  const std::vector<Point> shifts =
      adjust_shifts(std::vector<postprocess::Standing>(3), ties_of({{30, -20}, {}, {}}), 3);
  EXPECT_LT(length(shifts[0] - Point{-30, 20}) + length(shifts[1]) + length(shifts[2]), 1e-4);
}

TEST(Shifts, ANewSceneMovesNoOtherUnlessItJoinsTwoGroups) {
  const std::vector<postprocess::Standing> scenes{{Point{1, 1}}, {Point{-9, 1}}, {}, {Point{}}};
  std::vector<postprocess::Tie> ties{{0, 1, {10, 0}}, {0, 2, {0, 20}}, {1, 2, {-9, 20}}};
  std::vector<Point> shifts = adjust_shifts(scenes, ties, 3);
  EXPECT_EQ(length(shifts[0] - Point{1, 1}) + length(shifts[1] - Point{-9, 1}) + length(shifts[3]), 0);
  EXPECT_LT(length(shifts[2] - Point{0.5, -19}), 1e-4);

  ties.push_back({2, 3, {30, 0}});
  shifts = adjust_shifts(scenes, ties, 3);
  EXPECT_EQ(length(shifts[0] - Point{1, 1}) + length(shifts[1] - Point{-9, 1}), 0);
  EXPECT_LT(length(shifts[3] - Point{-29.5, -19}), 1e-4);
}

}  // namespace
}  // namespace cropmap::testing
