#include "training/scoring.h"

#include <map>
#include <set>

#include "core/error.h"
#include "inference/cpu/calibration.h"
#include "inference/cpu/cpu_predictor.h"
#include "postprocess/objects/tile_predictor.h"
#include "tiling/decision.h"
#include "tiling/stream.h"
#include "tiling/tile_layout.h"
#include "training/chip_sampler.h"

namespace cropmap::training {
namespace {

constexpr std::size_t kScoredPixels = 3'000'000;

using MakePredictor = std::function<std::unique_ptr<Predictor>(const Window&)>;

std::vector<Question> sample_patches(const LabelledGround& ground, int side) {
  // Neighbouring patches say much the same.
  const auto count = std::clamp<std::size_t>(sum(ground.totals()) / 25, 480, side <= 32 ? 1920 : 480);
  const PixelSampler pixels(ground, pixel_chances(ground.totals(), 0, 0));
  std::mt19937_64 random(count);
  std::vector<Question> questions(count);
  for (Question& question : questions) {
    const Cell pixel = pixels.draw(random);
    question = {pixel.scene, square_around(pixel.window.x, pixel.window.y, side), pixel.window};
  }
  return questions;
}

std::vector<Question> questions_for(const inference::Model& model, const LabelledGround& ground) {
  const int side = model.contract.input_side();
  if (model.contract.task != inference::Task::photos)
    return side > 0 ? sample_patches(ground, side) : sample_tiles(ground, model, kScoredPixels);
  std::vector<Question> questions;
  questions.reserve(ground.cells.size());
  for (const Cell& cell : ground.cells) questions.push_back({cell.scene, {0, 0, side, side}, cell.window});
  return questions;
}

/// Scenes smaller than a tile have inputs of their own sizes, and a runner takes one size.
std::vector<std::vector<Question>> by_size(const std::vector<Question>& questions) {
  std::map<std::pair<int, int>, std::vector<Question>> groups;
  for (const Question& question : questions) groups[{question.input.width, question.input.height}].push_back(question);
  std::vector<std::vector<Question>> lists;
  lists.reserve(groups.size());
  for (auto& [size, list] : groups) lists.push_back(std::move(list));
  return lists;
}

/// The map's classes are indices, and it has its probabilities.
using Marked = std::pair<ClassBlock, Block>;

std::vector<Marked> ask(const Predictor& predictor, std::span<const Question> questions, const LabelledGround& ground,
                        const Legend& indices) {
  std::vector<Block> inputs;
  for (const Question& question : questions)
    inputs.push_back(ground.scenes[question.scene].image->read(question.input));
  std::vector<Marked> marked;
  for (auto question = questions.begin(); Block& answer : predictor.predict(inputs)) {
    marked.emplace_back(tiling::most_probable(answer, question->scored, indices),
                        ground.scenes[question->scene].labels->read(question->scored));
    marked.back().first.probabilities = std::move(answer);
    ++question;
  }
  return marked;
}

/// Every `step`th labelled pixel goes into the answers.
void add_marks(const Marked& marked, std::int64_t step, std::int64_t& labelled, Validation& total) {
  const auto& [map, labels] = marked;
  const Window& window = map.window;
  for (int i = 0; i < std::ssize(map.classes); ++i) {
    if (map.classes[i] == kNoClass) continue;
    ++total.areas[map.classes[i]];
    if (labels.valid[i] == 0) continue;
    total.scores.add(static_cast<int>(labels.values[i]), map.classes[i]);
    if (labelled++ % step != 0) continue;
    total.answers.truths.push_back(static_cast<int>(labels.values[i]));
    const std::size_t place =
        map.probabilities.window.offset(window.x + (i % window.width), window.y + (i / window.width));
    for (int index = 0; index < map.probabilities.bands; ++index)
      total.answers.probabilities.push_back(map.probabilities.plane(index)[place]);
  }
}

Validation score(const MakePredictor& make, const inference::Model& model, const LabelledGround& ground) {
  constexpr std::int64_t kMostProbabilities = 500'000;
  const std::vector<Question> all = questions_for(model, ground);
  const auto pixels = std::min(sum(ground.totals()), static_cast<std::int64_t>(all.size() * all.front().scored.area()));
  // An odd step does not fall on the same columns of every row.
  const std::int64_t step = 1 + (2 * (pixels * ground.classes / kMostProbabilities / 2));
  const Legend indices = tiling::numbered_in_order(model.contract.legend);
  Validation total{postprocess::ConfusionMatrix(ground.classes), ClassCounts(ground.classes)};
  std::int64_t labelled = 0;
  for (const std::vector<Question>& questions : by_size(all)) {
    const auto predictor = make(questions.front().input);
    const auto batch = static_cast<std::size_t>(predictor->batch_size());
    tiling::stream(
        (questions.size() + batch - 1) / batch,
        [&](std::size_t index) {
          return ask(*predictor,
                     std::span(questions).subspan(index * batch, std::min(batch, questions.size() - (index * batch))),
                     ground, indices);
        },
        [&](const std::vector<Marked>& answers) {
          for (const Marked& marked : answers) add_marks(marked, step, labelled, total);
        });
  }
  return total;
}

}  // namespace

std::vector<Question> sample_tiles(const LabelledGround& ground, const inference::Model& model, std::size_t pixels) {
  const int size = model.contract.tile_size;
  const auto tiles_under = [&](const Cell& cell) {
    const auto columns = static_cast<std::size_t>(divide_up(ground.scenes[cell.scene].image->grid().width, size));
    std::set<std::pair<int, std::size_t>> tiles;
    for (const Window& part : split(cell.window, size))
      tiles.emplace(cell.scene, (part.y / size * columns) + (part.x / size));
    return tiles;
  };
  std::set<std::pair<int, std::size_t>> labelled;
  for (const Cell& cell : ground.cells) labelled.merge(tiles_under(cell));

  const std::size_t step = 1 + (labelled.size() * size * size / pixels);
  std::set<std::pair<int, std::size_t>> chosen;
  for (std::size_t seen = 0; const auto& tile : labelled) {
    if (seen++ % step == 0) chosen.insert(tile);
  }
  for (int index = 0; index < ground.classes; ++index)
    chosen.merge(
        tiles_under(*std::ranges::max_element(ground.cells, {}, [&](const Cell& cell) { return cell.counts[index]; })));

  std::vector<Question> questions;
  for (const auto& [scene, index] : chosen) {
    const Grid& grid = ground.scenes[scene].image->grid();
    const tiling::Tile tile = tiling::TileLayout(grid.width, grid.height, size, 0, model.size_multiple())[index];
    questions.push_back({scene, tile.input, tile.finished});
  }
  return questions;
}

Validation validate(const inference::Model& model, const inference::Device& device, inference::Precision precision,
                    const LabelledGround& ground) {
  return score(
      [&](const Window& input) {
        return answers_once(model.contract.task) ? inference::make_predictor(model, device, precision, input)
                                                 : postprocess::make_tile_predictor(model, device, precision, input);
      },
      model, ground);
}

inference::PrecisionCost cost_of(const Validation& lower, const Validation& exact) {
  inference::PrecisionCost cost{exact.scores.mean_iou() - lower.scores.mean_iou()};
  for (std::size_t index = 0; index < exact.areas.size(); ++index) {
    const auto moved = static_cast<double>(std::abs(lower.areas[index] - exact.areas[index]));
    cost.area_moved = std::max(cost.area_moved, moved / static_cast<double>(std::max(exact.areas[index], 1L)));
  }
  return cost;
}

void record_precisions(inference::Model& model, const inference::Device& device, const Split& split,
                       const Validation& exact) {
  using inference::Arithmetic;
  using inference::Precision;
  const std::vector<Question> tiles = sample_tiles(split.training, model, kScoredPixels);
  const Window size = std::ranges::max(tiles, {}, [](const Question& tile) { return tile.input.area(); }).input;
  model.precision.ranges = inference::calibrate(model, size, tiles.size(), [&](std::size_t index) {
    const Question& tile = tiles[index];
    return split.training.scenes[tile.scene].image->read({tile.input.x, tile.input.y, size.width, size.height});
  });

  // Which kind runs depends on the processor that maps, so the worse of the two counts.
  inference::PrecisionCost& worst = model.precision.costs[Precision::int8] = {-1, 0};
  for (const Arithmetic arithmetic : {Arithmetic::int8, Arithmetic::int8_or_winograd}) {
    const auto make = [&](const Window& tile) { return inference::make_cpu_predictor(model, tile, arithmetic); };
    const auto cost = cost_of(score(make, model, split.validation), exact);
    worst = {std::max(worst.mean_iou_lost, cost.mean_iou_lost), std::max(worst.area_moved, cost.area_moved)};
  }
  try {
    model.precision.costs[Precision::fp16] = cost_of(validate(model, device, Precision::fp16, split.validation), exact);
  } catch (const InputError&) {
    // The same ground gave numbers in float32, so half precision has overflowed.
    model.precision.costs[Precision::fp16] = {exact.scores.mean_iou(), 1};
  }
}

}  // namespace cropmap::training
