#include <cmath>

#include "inference/onnx/onnx.pb.h"
#include "inference/runner.h"
#include "inference/torch/torch_module.h"
#include "pipeline/model_loading.h"
#include "tests/gpu/formula_model.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

namespace onnx = inference::onnx;
using nlohmann::json;
using Onnx = InTemporaryFolder;
using ::testing::FloatNear;
using ::testing::Pointwise;

bool is_crop(int x, int y) { return ((x / 9) + (y / 7)) % 2 == 0; }

void write_scene() {
  write_raster("scene.tif", {utm_grid(150, 90), 4, GDT_UInt16, {}, four_bands()}, crop_where(is_crop));
}

/// A 1 x 1 convolution from nir and red. Its last output is twice the first input, and any other is 0.
struct ForeignModel {
  int outputs = 2;
  std::string last_operation = "Identity";
  std::array<std::int64_t, 4> input{0, 2, 0, 0};
  std::map<std::string, std::string> metadata{};

  void write(const std::string& path = "other.onnx") const {
    onnx::Model model;
    model.set_ir_version(7);
    model.add_operator_sets()->set_version(13);
    for (const auto& [key, value] : metadata) {
      auto& property = *model.add_metadata();
      property.set_key(key);
      property.set_value(value);
    }
    onnx::Graph& graph = *model.mutable_graph();
    describe(*graph.add_inputs(), "x", input);
    describe(*graph.add_outputs(), "y", {0, outputs, 0, 0});
    std::vector<float> weights(2UL * outputs);
    weights[weights.size() - 2] = 2;
    onnx::Tensor& kernel = *graph.add_constants();
    kernel.set_name("w");
    kernel.set_element(onnx::FLOAT32);
    for (const int size : {outputs, 2, 1, 1}) kernel.add_sizes(size);
    kernel.set_data(weights.data(), weights.size() * sizeof(float));
    add_node(graph, "Conv", {"x", "w"}, "scores");
    onnx::Node& last = add_node(graph, last_operation, {"scores"}, "y");
    if (last_operation.ends_with("Softmax")) {
      onnx::Attribute& axis = *last.add_attributes();
      axis.set_name("axis");
      axis.set_kind(onnx::Attribute::INTEGER);
      axis.set_integer(1);
    }
    write_text(path, model.SerializeAsString());
  }

  static void describe(onnx::Port& port, const char* name, const std::array<std::int64_t, 4>& sizes) {
    port.set_name(name);
    auto& tensor = *port.mutable_type()->mutable_tensor();
    tensor.set_element(onnx::FLOAT32);
    for (const std::int64_t size : sizes) {
      auto& dimension = *tensor.mutable_shape()->add_dimensions();
      if (size > 0) dimension.set_size(size);
    }
  }

  static onnx::Node& add_node(onnx::Graph& graph, const std::string& operation, const std::vector<std::string>& inputs,
                              const char* output) {
    onnx::Node& node = *graph.add_nodes();
    node.set_operation(operation);
    for (const std::string& name : inputs) node.add_inputs(name);
    node.add_outputs(output);
    return node;
  }
};

constexpr const char* kMap = "map scene.tif --model other.onnx -o map --overwrite --min-area 0 ";
constexpr const char* kContract = "--model-bands nir,red --model-mean 3000 --model-std 1000,500 ";

/// nir is a deviation above or below its mean, so the winner has the probability 1 / (1 + exp(-2)).
json expect_checkerboard(const std::string& options) {
  const json report = run_json(kMap + options);
  const std::vector<double> classes = read_band("map/classes.tif");
  int wrong = 0;
  for (int i = 0; i < 150 * 90; ++i) wrong += classes[i] == (is_crop(i % 150, i / 150) ? 1 : 0) ? 0 : 1;
  EXPECT_EQ(wrong, 0);
  EXPECT_THAT(read_band("map/confidence.tif"), ::testing::Each(88));
  return report;
}

TEST_F(Onnx, EveryNetworkExportsToTheSameProbabilitiesAtAnyBatchAndSize) {
  for (const inference::Network& network : inference::networks()) {
    if (network.task != inference::Task::segmentation) continue;
    inference::Model model = network.without.empty() ? formula_model(network, 4, 2) : trained_model(network, 4, 2);
    model.contract = threshold_model().contract;
    model.contract.network = network.name;
    inference::save_model(model, "m.safetensors");
    run_json("export m.safetensors -o m.onnx --overwrite");
    inference::Model exported = pipeline::open_model({"m.onnx"});
    EXPECT_EQ(to_json(exported.contract), to_json(model.contract));
    // As if the file had a fixed batch, so that ONNX Runtime is given all three tiles at once.
    exported.onnx = inference::OnnxFile{"m.onnx", {}, {3, 4, 0, 0}};
    for (const auto& [width, height] : {std::pair(96, 64), std::pair(93, 59)}) {
      const Block tile = formula_tile(4, width, height);
      Block padded({0, 0, round_up(width, network.size_multiple), round_up(height, network.size_multiple)}, 4);
      padded.paste(tile);
      Block expected(tile.window, 2);
      expected.paste(inference::torch_module().make_predictor(model, {}, {})->predict({&padded, 1})[0]);
      const std::vector<Block> batch{{tile.window, 4}, tile, {tile.window, 4}};
      // The formula model magnifies rounding most where its input is zero.
      EXPECT_THAT(make_predictor(exported, {}, {}, tile.window)->predict(batch)[1].values,
                  Pointwise(FloatNear(width == 96 ? 0.01 : 0.05), expected.values))
          << network.name;
    }
  }
}

TEST_F(Onnx, AnExportMapsLikeItsSourceAndHasTheKeysOfDeepness) {
  write_scene();
  inference::Model model = threshold_model();
  inference::save_model(model, "m.safetensors");
  run_json("export m.safetensors -o m.onnx");
  EXPECT_EQ(run_json("map scene.tif --model m.onnx -o a")["map_id"],
            run_json("map scene.tif --model m.safetensors -o b")["map_id"]);

  const auto key = [](const std::string& name) {
    onnx::Model file;
    file.ParseFromString(read_text("m.onnx"));
    return json::parse(std::ranges::find(file.metadata(), name, &onnx::Model::Property::key)->value());
  };
  EXPECT_EQ(key("model_type"), "Segmentor");
  EXPECT_EQ(key("class_names"), json::parse(R"({"0": "other", "1": "crop"})"));
  EXPECT_EQ(key("resolution"), 1000);
  EXPECT_EQ(key("tile_size"), 64);
  EXPECT_EQ(key("tiles_overlap"), 25);
  // Deepness divides by 255 first, and 4000 is one deviation over the mean.
  const auto standardised = [&](double stored) {
    return ((stored / 255) - key("standardization_mean")[3].get<double>()) /
           key("standardization_std")[3].get<double>();
  };
  EXPECT_NEAR(standardised(4000), 1, 1e-9);
  model.contract.kind = ValueKind::surface;
  model.contract.statistics.assign(4, {0.3, 0.1, 0.1, 0.5});
  inference::save_model(model, "m.safetensors");
  run_json("export m.safetensors -o m.onnx --overwrite");
  EXPECT_NEAR(standardised(4000), 1, 1e-9);

  run_json("export m.safetensors -o m.onnx --tile 128 --overwrite");
  EXPECT_EQ(key("tile_size"), 128);
  expect_refusal("map scene.tif --model m.onnx --scale 1e-4 --tile 64 -o c", "only tiles of 128");
  expect_refusal("export m.safetensors -o m.onnx", "--overwrite");
  expect_refusal("export m.safetensors -o m.tif", ".onnx");
  expect_refusal("export m.onnx -o n.onnx", "ONNX already");
}

TEST_F(Onnx, ScoresAndProbabilitiesOfOneOrTwoChannelsGiveOneMap) {
  write_scene();
  for (const ForeignModel& model : {ForeignModel{2},
                                    {2, "Softmax"},
                                    {2, "LogSoftmax"},
                                    {1},
                                    {1, "Sigmoid"},
                                    {2, "Identity", {1, 2, 64, 64}},
                                    {2, "Identity", {4, 2, 128, 128}},
                                    {2, "Identity", {0, 0, 0, 0}}}) {
    SCOPED_TRACE(model.last_operation + std::to_string(model.outputs));
    model.write();
    expect_checkerboard(kContract);
  }
}

TEST_F(Onnx, TheContractComesFromMetadataThenASideFileThenOptions) {
  write_scene();
  ForeignModel{.metadata = {{"model_type", R"("Segmentor")"},
                            {"class_names", R"({"0": "bare", "1": "maize"})"},
                            {"resolution", "1000"},
                            {"tiles_size", "96"},
                            {"standardization_mean", json{3000.0 / 255, 0}.dump()},
                            {"standardization_std", json{1000.0 / 255, 1000.0 / 255}.dump()}}}
      .write();
  json report = expect_checkerboard("--model-bands nir,red");
  EXPECT_EQ(report["areas"][1]["class_name"], "maize");
  EXPECT_EQ(report["tile"], 96);
  EXPECT_EQ(run_json("info other.onnx")["pixel_size_m"][0], 10);
  EXPECT_THAT(run("info other.onnx").out, HasSubstr("std 1000, mean 3000"));

  write_text("other.contract.json",
             "\xEF\xBB\xBF{\"Bands\": [\"NIR\", \"Red\"],\r\n\"classes\": [\"bare\", \"rice\"], \"std\": 1000}");
  EXPECT_EQ(expect_checkerboard("")["areas"][1]["class_name"], "rice");
  EXPECT_EQ(expect_checkerboard("--model-classes bare,rye")["areas"][1]["class_name"], "rye");
  write_text("legend.csv", "value,name\n0,bare\n1,oats\n");
  EXPECT_EQ(expect_checkerboard("--model-classes legend.csv --tta")["areas"][1]["class_name"], "oats");
  EXPECT_EQ(run_json(kMap + std::string("--model-resolution 20"))["width"], 75);
}

TEST_F(Onnx, WhatCannotWorkIsRefusedByName) {
  write_scene();
  const std::string map = kMap;
  expect_refusal(map, "does not exist");
  ForeignModel{}.write();
  expect_refusal(map, "--model-mean");
  expect_refusal(map + "--model-mean 0 --model-std 1", "2 unnamed bands");
  expect_refusal(map + "--model-bands nir,red --model-mean 0.4 --model-std 0.2", "--scale");
  expect_refusal(map + "--model-bands nir,red --model-mean 1,2,3 --model-std 1", "3 numbers");
  expect_refusal(map + "--model-bands nir,red --model-mean 1 --model-std 0", "above 0");
  expect_refusal(map + "--model-bands nir --model-mean 0 --model-std 1", "takes 2 bands");
  expect_refusal(map + kContract + "--model-classes a,b,c", "3 are named");
  expect_refusal(map + kContract + "--precision int8", "Leave --precision out");
  for (const auto& [text, cause] :
       {std::pair(R"({"means": 1})", "'means'"), {R"({"mean": "x"})", "at 'mean'"}, {"[1", "cannot be read"}}) {
    write_text("side.json", text);
    expect_refusal(map + "--contract side.json", cause);
  }
  ForeignModel{2, "GlobalAveragePool"}.write();
  expect_refusal(map + kContract, "each pixel");
  ForeignModel{2, "NoSuchOperation"}.write();
  expect_refusal(map + kContract, "NoSuchOperation");
  ForeignModel{.input = {1, 2, 64, 64}}.write();
  expect_refusal(map + kContract + "--tile 128", "only tiles of 64");
  ForeignModel{.metadata = {{"model_type", R"("Detector")"}}}.write();
  expect_refusal(map, "Detector");
  write_text("other.onnx", read_text("other.onnx").substr(0, 60));
  expect_refusal(map, "truncated");
  inference::save_model(threshold_model(), "m.safetensors");
  expect_refusal("map scene.tif --model m.safetensors -o map --model-mean 1", "contract of its own");
}

}  // namespace
}  // namespace cropmap::testing
