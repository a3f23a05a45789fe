#include <random>

#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

class ModelFile : public InTemporaryFolder {
 protected:
  static std::string refusal_of(const std::string& bytes) {
    write_text("bad.safetensors", bytes);
    return refusal([] { inference::load_model("bad.safetensors"); });
  }

  static std::string good_bytes() {
    inference::save_model(threshold_model(), "good.safetensors");
    return read_text("good.safetensors");
  }

  static std::string with(const std::string& old_text, const std::string& new_text) {
    std::string bytes = good_bytes();
    return bytes.replace(bytes.find(old_text), old_text.size(), new_text);
  }
};

TEST_F(ModelFile, KeepsWeightsAndContract) {
  inference::Model model = threshold_model();
  model.contract.day_of_year = 110;
  model.contract.kind = ValueKind::toa;
  model.contract.steps = {"Gram-Schmidt sharpening"};
  inference::save_model(model, "m.safetensors");
  const inference::Model loaded = inference::load_model("m.safetensors");
  EXPECT_TRUE(loaded.weights == model.weights);
  EXPECT_EQ(inference::to_json(loaded.contract), inference::to_json(model.contract));
}

/// Format 1 as users have it stored. This text must keep loading.
TEST_F(ModelFile, ReadsFormatOne) {
  const inference::Contract contract = inference::parse_contract(R"({"format":1,"network":{"name":"lite","revision":1},
    "task":"segmentation","bands":[{"name":"nir","wavelength_nm":830,"mean":0.3,"deviation":0.1,"low":0.1,"high":0.5}],
    "values":"surface","preparation":[],"nodata_fill":"mean","pixel_size_m":[0.8,0.8],"tile":256,"day_of_year":null,
    "legend":[{"value":3,"name":"wheat","color":"#00ff00","labels":["11"]}],"simulated":false,
    "validation":{"mean_iou":0.7,"overall_accuracy":0.9}})",
                                                                 "stored");
  EXPECT_EQ(contract.bands, (std::vector<Band>{{"nir", 830}}));
  EXPECT_EQ(contract.statistics[0].deviation, 0.1);
  EXPECT_EQ(contract.kind, ValueKind::surface);
  EXPECT_EQ(contract.legend, (Legend{{3, "wheat", {0, 255, 0}, {"11"}}}));
}

TEST_F(ModelFile, SaysWhatIsWrong) {
  EXPECT_THAT(refusal_of("not a model at all"), HasSubstr("not a .safetensors file"));
  EXPECT_THAT(refusal_of(with(R"(\"format\":1)", R"(\"format\":2)")), HasSubstr("newer cropmap"));
  EXPECT_THAT(refusal_of(with(R"(\"revision\":1)", R"(\"revision\":9)")), HasSubstr("no revision 9"));
  EXPECT_THAT(refusal_of(with("head.bias", "head.bxas")), HasSubstr("head.bias is missing"));
  EXPECT_THAT(refusal_of(with(R"("cropmap":)", R"("another":)")), HasSubstr("no cropmap contract"));
}

TEST_F(ModelFile, AnyCutAndAnyChangedWeightIsNoticed) {
  const std::string good = good_bytes();
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int trial = 0; trial < 40; ++trial) {
    EXPECT_NE(refusal_of(good.substr(0, random() % (trial < 20 ? 9000 : good.size()))), "");
    std::string changed = good;
    changed[good.size() - 1 - (random() % (good.size() / 2))] ^= 1;
    EXPECT_THAT(refusal_of(changed), HasSubstr("checksum"));
  }
}

}  // namespace
}  // namespace cropmap::testing
