#include "training/lessons.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "core/error.h"
#include "postprocess/objects/tile_predictor.h"
#include "tiling/decision.h"
#include "tiling/tile_layout.h"

namespace cropmap::training {
namespace {

struct Place {
  const SharedScene* scene;
  Window window;
};

/// The scenes take turns, and any first few places are spread over each.
std::vector<Place> scattered_places(const std::vector<SharedScene>& scenes, int tile_size) {
  std::multimap<std::size_t, Place> by_turn;
  for (const SharedScene& scene : scenes) {
    const Grid& grid = scene.for_student->grid();
    std::size_t turn = 0;
    visit_scattered(grid.window(), tile_size, [&](const Window& patch) {
      const auto inside = [&](int start, int length) { return std::max(0, std::min(start, length - tile_size)); };
      by_turn.insert(
          {turn++, {&scene, {inside(patch.x, grid.width), inside(patch.y, grid.height), tile_size, tile_size}}});
      return true;
    });
  }
  std::vector<Place> places;
  places.reserve(by_turn.size());
  for (const auto& [turn, place] : by_turn) places.push_back(place);
  return places;
}

struct Lesson {
  Block image;
  Block probabilities;
  Block classes;
};

std::optional<Lesson> lesson_at(const Place& place, const Predictor& teacher, const Legend& indices) {
  const Block seen = place.scene->for_teacher->read(place.window);
  if (!seen.any_valid()) return std::nullopt;
  Lesson lesson{
      place.scene->for_student->read(place.window), std::move(teacher.predict({&seen, 1}).front()), {place.window, 1}};
  Block& classes = lesson.classes;
  std::ranges::copy(tiling::most_probable(lesson.probabilities, place.window, indices).classes, classes.values.begin());
  classes.valid = seen.valid;
  if (place.scene->held_out) {
    std::ranges::transform(classes.valid, place.scene->held_out->read(place.window).valid, classes.valid.begin(),
                           std::greater{});
  }
  classes.clear_invalid();
  return lesson;
}

SourcePtr in_a_row(const std::shared_ptr<std::vector<Lesson>>& lessons, Block Lesson::* part, const std::string& name) {
  const Block& first = lessons->front().*part;
  const int spacing = 2 * first.window.width;
  for (int x = 0; Lesson& lesson : *lessons) {
    (lesson.*part).window = {x, 0, first.window.width, first.window.height};
    x += spacing;
  }
  SourceInfo info;
  info.name = name;
  info.grid.width = (lessons->back().*part).window.right();
  info.grid.height = first.window.height;
  info.bands.resize(first.bands);
  return make_source(info, [lessons, part, spacing, bands = first.bands](const Window& window) {
    Block block(window, bands);
    for (int index = window.x / spacing; index <= (window.right() - 1) / spacing; ++index)
      block.paste((*lessons)[index].*part);
    return block;
  });
}

}  // namespace

LabelledGround Lessons::softened(LabelledGround ground) const {
  ground.scenes.front().lessons = probabilities;
  return ground;
}

Lessons ask_teacher(const inference::Model& teacher, const inference::Device& device,
                    const std::vector<SharedScene>& scenes, std::optional<double> seconds, Progress& progress) {
  constexpr std::size_t kMostFloats = 128U << 20U;
  const Stopwatch clock;
  const Legend indices = tiling::numbered_in_order(teacher.contract.legend);
  const int tile_size = teacher.contract.tile_size;
  tiling::TileLayout::check(tile_size, teacher.size_multiple());
  const std::vector<Place> places = scattered_places(scenes, tile_size);
  const Window& tile = places.front().window;
  const std::size_t most =
      1 + (kMostFloats / (tile.area() * (scenes.front().for_student->band_count() + indices.size() + 2)));
  const auto precision = inference::choose_precision(teacher.precision, std::nullopt, device.cuda_index.has_value());
  const auto predictor = postprocess::make_tile_predictor(teacher, device, precision, tile);

  const auto lessons = std::make_shared<std::vector<Lesson>>();
  const std::size_t round = 2UL * tbb::this_task_arena::max_concurrency();
  for (std::size_t first = 0; first < places.size() && lessons->size() < most; first += round) {
    throw_if_stop_requested();
    if (seconds && clock.seconds() > *seconds && !lessons->empty()) break;
    std::vector<std::optional<Lesson>> found(std::min(round, places.size() - first));
    tbb::parallel_for(0UL, found.size(),
                      [&](std::size_t i) { found[i] = lesson_at(places[first + i], *predictor, indices); });
    for (std::optional<Lesson>& lesson : found) {
      if (lesson && lessons->size() < most) lessons->push_back(std::move(*lesson));
    }
    progress.advance("Asking the teacher",
                     static_cast<double>(lessons->size()) / static_cast<double>(std::min(most, places.size())));
  }
  const std::string& name = scenes.front().for_student->info().name;
  if (lessons->empty()) throw InputError("{} has no valid pixel for the teacher to map.", name);
  return {in_a_row(lessons, &Lesson::image, name), in_a_row(lessons, &Lesson::probabilities, name),
          in_a_row(lessons, &Lesson::classes, "the teacher's map of " + name), lessons->size()};
}

}  // namespace cropmap::training
