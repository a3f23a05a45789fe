#include "tests/support/photos.h"

#include <opencv2/imgproc.hpp>
#include <random>
#include <set>

#include "postprocess/photos/embedding.h"
#include "tests/support/files.h"
#include "training/photometry.h"
#include "training/photos/duplicates.h"
#include "training/photos/photo_split.h"
#include "training/photos/temperature.h"

namespace cropmap::testing {
namespace {

using training::Part;
using Duplicates = InTemporaryFolder;

Picture picture_of(const cv::Mat& pixels) {
  Picture picture(pixels.cols, pixels.rows);
  pixels.copyTo(cv::Mat(pixels.size(), CV_8UC3, picture.values.data()));
  return picture;
}

cv::Mat altered(const cv::Mat& photo, int kind) {
  cv::Mat copy;
  if (kind == 0) cv::resize(photo, copy, {120, 90}, 0, 0, cv::INTER_AREA);
  if (kind == 1) cv::rotate(photo, copy, cv::ROTATE_90_CLOCKWISE);
  if (kind == 2) photo.convertTo(copy, -1, 0.7, 30);
  if (kind == 3) cv::resize(photo(cv::Rect(30, 10, 180, 135)), copy, photo.size());
  if (kind >= 4) cv::warpAffine(photo, copy, cv::getRotationMatrix2D({120, 90}, 37, 1), photo.size());
  if (kind == 5) cv::flip(copy, copy, 1);
  return copy;
}

TEST_F(Duplicates, AreFoundHoweverAlteredAndNothingElseIs) {
  constexpr int kPhotos = 30;
  constexpr int kCopies = 12;
  const auto photo = [](int seed) {
    cv::Mat3b pixels = blotches(seed, {240, 180});
    cv::rectangle(pixels, {0, 150, 120, 30}, {255, 255, 255}, cv::FILLED);
    cv::putText(pixels, "Stock 2024", {4, 172}, cv::FONT_HERSHEY_SIMPLEX, 0.6, {0, 0, 0}, 2);
    return pixels;
  };
  training::DuplicateFinder finder(".", kPhotos + kCopies);
  std::vector<int> expected;
  for (int index = 0; index < kPhotos + kCopies; ++index) {
    expected.push_back(index % kPhotos);
    finder.add(index, picture_of(index < kPhotos ? photo(index) : altered(photo(index - kPhotos), index % 6)));
  }
  Progress silent;
  EXPECT_EQ(finder.originals(silent), expected);
}

TEST_F(Duplicates, AreNotSeenInLeavesOfOneShapeOnPaper) {
  constexpr int kPhotos = 12;
  training::DuplicateFinder finder(".", kPhotos);
  for (int index = 0; index < kPhotos; ++index) {
    cv::Mat1b leaf(240, 240, std::uint8_t{0});
    cv::ellipse(leaf, {{20, 120}, {400.0F + static_cast<float>(index), 30}, static_cast<float>(index)}, 1, cv::FILLED);
    cv::Mat3b paper(leaf.size(), {235, 235, 235});
    blotches(index, leaf.size(), {150, 160, 80}).copyTo(paper, leaf);
    finder.add(index, picture_of(paper));
  }
  Progress silent;
  const std::vector<int> originals = finder.originals(silent);
  EXPECT_EQ(std::set(originals.begin(), originals.end()).size(), kPhotos);
}

std::vector<training::PhotoLot> lots_of(const std::vector<int>& class_sizes) {
  std::vector<training::PhotoLot> lots;
  for (std::size_t index = 0; index < class_sizes.size(); ++index) {
    training::ClassCounts counts(class_sizes.size());
    counts[index] = 1;
    for (int photo = 0; photo < class_sizes[index]; ++photo) lots.push_back({counts, static_cast<int>(lots.size())});
  }
  return lots;
}

TEST(PhotoSplit, GivesEachPartItsShareOfEachClass) {
  const auto lots = lots_of({100, 50, 10});
  const auto parts = training::split_photos(lots, {7, 1, 2}, 1, 0).front();
  std::map<std::optional<Part>, training::ClassCounts> counts;
  for (std::size_t i = 0; i < lots.size(); ++i) training::add_to(counts[parts[i]], lots[i].counts);
  EXPECT_EQ(counts[Part::training], (training::ClassCounts{70, 35, 7}));
  EXPECT_EQ(counts[Part::validation], (training::ClassCounts{10, 5, 1}));
  EXPECT_EQ(counts[Part::test], (training::ClassCounts{20, 10, 2}));
}

TEST(PhotoSplit, NeverPartsAGroupAndTestsEachPhotoOnce) {
  for (int seed = 0; seed < 10; ++seed) {
    auto lots = lots_of({30, 20, 15});
    std::mt19937 random(seed);
    for (auto& lot : lots) lot.group = static_cast<int>(random() % 40);
    std::vector<int> tested(lots.size());
    for (const auto& parts : training::split_photos(lots, {7, 1, 2}, 4, seed)) {
      std::map<int, std::optional<Part>> of_group;
      for (std::size_t i = 0; i < lots.size(); ++i) {
        ASSERT_EQ(of_group.emplace(lots[i].group, parts[i]).first->second, parts[i]);
        tested[i] += parts[i] == Part::test ? 1 : 0;
      }
      EXPECT_EQ(std::set(parts.begin(), parts.end()).size(), 3);
    }
    EXPECT_THAT(tested, ::testing::Each(1));
  }
}

TEST(PhotoSplit, KeepsTheUsersPartsButForCopiesOfHeldOutPhotos) {
  auto lots = lots_of({3, 3});
  lots[0].part = Part::test;
  lots[3].part = Part::validation;
  lots[1].group = lots[0].group;
  EXPECT_THAT(training::split_photos(lots, {7, 1, 2}, 1, 0).front(),
              ::testing::ElementsAre(Part::test, std::nullopt, Part::training, Part::validation, Part::training,
                                     Part::training));
}

TEST(Temperature, MakesTheStatedProbabilityTheRealOne) {
  const auto calibrated = [](int right, int wrong) {
    training::Answers answers;
    for (int photo = 0; photo < right + wrong; ++photo) {
      answers.truths.push_back(photo < right ? 0 : 1);
      answers.probabilities.insert(answers.probabilities.end(), {0.99F, 0.01F});
    }
    return 1 / (1 + std::pow(1.0 / 99, 1 / training::fit_temperature(answers)));
  };
  EXPECT_NEAR(calibrated(8000, 2000), 0.8, 1e-3);
  // Laplace's rule of succession.
  EXPECT_NEAR(calibrated(18, 0), 19.0 / 20, 1e-3);
}

TEST(Embedding, KeepsClustersTogether) {
  constexpr int kCount = 120;
  std::mt19937 random(kCount);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::normal_distribution<float> noise;
  std::vector<std::vector<float>> vectors(kCount, std::vector<float>(50));
  for (int index = 0; index < kCount; ++index) {
    std::ranges::generate(vectors[index], [&] { return noise(random); });
    vectors[index][index % 4] += 10;
  }
  const std::vector<Point> places = postprocess::embed(vectors);
  double widest = 0;
  double nearest_other = kInfinity;
  for (int i = 0; i < kCount; ++i) {
    for (int j = 0; j < i; ++j) {
      const double distance = length(places[i] - places[j]);
      if (i % 4 == j % 4) widest = std::max(widest, distance);
      if (i % 4 != j % 4) nearest_other = std::min(nearest_other, distance);
    }
  }
  EXPECT_GT(nearest_other, widest);
}

TEST(PhotoAugmentation, TurnsHuesAndRaisesLocalContrast) {
  Block red = picture_of(cv::Mat3b(1, 1, {200, 10, 10})).read({0, 0, 1, 1});
  training::turn_hue(red, 2 * std::numbers::pi_v<float> / 3);
  EXPECT_THAT(red.values, ::testing::Pointwise(::testing::FloatNear(1e-3), std::vector<float>{10, 200, 10}));
  Block dull = picture_of(blotches(1, {128, 128}, {30, 30, 30})).read({0, 0, 128, 128});
  const auto spread = [&] {
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(dull.values, mean, deviation);
    return deviation[0];
  };
  const double before = spread();
  training::equalise_locally(dull, 3);
  EXPECT_GT(spread(), 1.5 * before);
}

}  // namespace
}  // namespace cropmap::testing
