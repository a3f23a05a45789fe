#include <cmath>

#include "inference/object_learners.h"
#include "postprocess/objects/features.h"
#include "postprocess/objects/patch_vote.h"
#include "tests/support/files.h"
#include "training/opencv_learners.h"

namespace cropmap::testing {
namespace {

using postprocess::Objects;

int field_at(int x, int y) { return (x + (y / 2) < 70 ? 0 : 1) + (y < 45 ? 0 : 2); }

Block fields(int seed) {
  return read_all(*painted(utm_grid(120, 90), 2, [=](int band, int x, int y) {
    return x == 100 && y > 20 ? NAN : (3 * (field_at(x, y) / (band + 1) % 2)) + noise(seed + band, x, y);
  }));
}

TEST(Objects, NestFollowFieldEdgesAndHaveTheSizeAskedFor) {
  for (int seed = 0; seed < 5; ++seed) {
    const Block image = fields(seed);
    const Objects objects = postprocess::segment(image, postprocess::scales_for({&image, 1}, 20));
    EXPECT_NEAR(static_cast<double>(image.valid_count()) / objects.count, 20, 6);
    std::map<int, int> field_of;
    std::map<int, int> coarsest_of;
    for (int pixel = 0; const int object : objects.of_pixel) {
      ASSERT_EQ(object >= 0, image.valid[pixel] != 0);
      const int field = field_at(pixel % 120, pixel / 120);
      ++pixel;
      if (object < 0) continue;
      const int coarsest = objects.groups[1][object];
      ASSERT_EQ(field_of.emplace(coarsest, field).first->second, field);
      ASSERT_EQ(coarsest_of.emplace(objects.groups[0][object], coarsest).first->second, coarsest);
    }
    EXPECT_LT(field_of.size(), coarsest_of.size());
  }
}

TEST(Objects, MergeOnlyBelowWardsCost) {
  // Two pixels of 0 and two of 3: joining them adds 2 x 2 / 4 x 9 to the squared error.
  const Block image = read_all(*painted(utm_grid(4, 1), 1, [](int, int x, int) { return x < 2 ? 0 : 3; }));
  EXPECT_EQ(postprocess::segment(image, std::array{8.9}).count, 2);
  EXPECT_EQ(postprocess::segment(image, std::array{9.1}).count, 1);
}

TEST(Objects, FeaturesEqualAHandCount) {
  inference::Contract contract;
  contract.bands = {{"red"}, {"nir"}};
  contract.statistics = {{1000, 100}, {3000, 500}};
  contract.object_scales = {1, 2};
  Block image({0, 0, 3, 1}, 2);
  image.values = {0, 1, 5, 1, 3, 5};
  image.valid = {1, 1, 1};
  const std::vector<float> row = measure_objects(image, Objects{{0, 0, 1}, 2, {{0, 0}}}, contract)[0];
  std::map<std::string, float> features;
  for (auto value = row.begin(); const std::string& name : postprocess::feature_names(contract))
    features[name] = *value++;
  EXPECT_EQ(features.size(), row.size());
  EXPECT_FLOAT_EQ(features["normalised difference of nir and red"], (4000.0 - 1050) / (4000 + 1050));
  EXPECT_FLOAT_EQ(features["deviation of nir"], 1);
  EXPECT_FLOAT_EQ(features["mean of red at scale 2"], 2);
  // The brightness is 0.5, 2 and 5, in eighths of a deviation.
  EXPECT_FLOAT_EQ(features["dissimilarity"], 8 * (1.5 + 3) / 2);
  EXPECT_FLOAT_EQ(features["size at scale 2"], std::log(3.0));
}

/// Tells the fields apart by the centre pixel.
class CentreClassifier final : public Predictor {
 public:
  explicit CentreClassifier(float certainty) : certainty_(certainty) {}
  int class_count() const override { return 4; }
  int batch_size() const override { return 7; }
  std::vector<Block> predict(std::span<const Block> patches) const override {
    std::vector<Block> answers;
    for (const Block& patch : patches) {
      const Block centre = patch.part(centre_pixel(patch.window));
      answers.emplace_back(centre.window, 4).values[(centre.values[0] > 2 ? 1 : 0) + (centre.values[1] > 2 ? 2 : 0)] =
          certainty_;
    }
    return answers;
  }

 private:
  float certainty_;
};

TEST(PatchVote, AsksFewPatchesWhereTheyAreSureAndEveryObjectWhereNot) {
  const Block image = fields(0);
  const Objects objects = postprocess::segment(image, postprocess::scales_for({&image, 1}, 20));
  const postprocess::PatchVote vote = vote_with_patches(image, objects, CentreClassifier(1), 8);
  EXPECT_LT(vote.patches, objects.count / 4);
  for (int pixel = 0; pixel < 120 * 90; ++pixel) {
    if (image.valid[pixel] != 0) {
      ASSERT_NEAR(vote.probabilities[objects.of_pixel[pixel]][field_at(pixel % 120, pixel / 120)], 1, 1e-6);
    }
  }
  EXPECT_EQ(vote_with_patches(image, objects, CentreClassifier(0.4), 8).patches, objects.count);
}

/// The classes 0, 2 and 3 lie in rings in the first two features. The other two are noise.
std::vector<training::Sample> rings(int seed) {
  std::vector<training::Sample> samples(900);
  for (int index = 0; training::Sample& sample : samples) {
    for (int feature = 0; feature < 4; ++feature)
      sample.features.push_back(static_cast<float>(100 * noise(seed, index, feature)));
    sample.truth =
        std::array{0, 2, 3, 3}.at(static_cast<int>(std::hypot(sample.features[0] - 50, sample.features[1] - 50) / 22));
    ++index;
  }
  return samples;
}

TEST(ObjectLearners, TheirTensorsClassifyNewSamplesAndDamagedOnesAreRefused) {
  const training::Forest forest = training::grow_forest(rings(1), true, 0);
  EXPECT_GT(forest.importances[0] + forest.importances[1], 0.95);
  for (const auto& [name, weights] :
       {std::pair("ob-rf", forest.weights),
        std::pair("ob-svm", training::fit_support_vectors(rings(1), forest.importances, 4))}) {
    inference::Model model{{}, weights};
    model.contract.network = name;
    model.contract.legend.resize(4);
    model.contract.features.resize(4);
    model.weights["head.bias"] = {{4}, {0, 0, 0, 0}};
    check_object_learner(model, "m");
    int right = 0;
    for (const auto& [features, truth] : rings(2)) {
      const std::vector<float> probabilities = classify_object(model, features);
      ASSERT_EQ(probabilities[1], 0);
      right += probabilities[truth] > 0.5 ? 1 : 0;
    }
    EXPECT_GT(right, 0.92 * 900) << name;
    for (const auto& [tensor, place, value] : {std::tuple("forest.nodes", 2, 0.0F),
                                               {"forest.nodes", 0, 4},
                                               {"forest.roots", 0, 1e9},
                                               {"svm.features", 0, -1},
                                               {"svm.classes", 0, 4},
                                               {"svm.bias", 0, NAN}}) {
      inference::Model damaged = model;
      if (!damaged.weights.contains(tensor)) continue;
      damaged.weights[tensor].values[place] = value;
      EXPECT_THAT(refusal([&] { check_object_learner(damaged, "m"); }), HasSubstr("damaged")) << tensor;
    }
  }
}

}  // namespace
}  // namespace cropmap::testing
