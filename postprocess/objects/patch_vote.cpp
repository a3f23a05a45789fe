#include "postprocess/objects/patch_vote.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <ranges>

#include "core/progress.h"

namespace cropmap::postprocess {
namespace {

constexpr std::size_t kVoters = 3;

struct Heart {
  int pixel = 0;
  float depth = -1;
  int area = 0;
};

/// The pixel of each object that lies farthest from any other object.
std::vector<Heart> hearts_of(const Objects& objects, const Window& window) {
  const std::vector<int>& owners = objects.of_pixel;
  cv::Mat1b inner(window.height, window.width, std::uint8_t{0});
  for (int y = 1; y + 1 < window.height; ++y) {
    for (int x = 1; x + 1 < window.width; ++x) {
      const int pixel = (y * window.width) + x;
      inner(y, x) =
          static_cast<std::uint8_t>(std::ranges::all_of(std::array{-1, 1, -window.width, window.width}, [&](int step) {
            return owners[pixel + step] == owners[pixel];
          }));
    }
  }
  cv::Mat1f depths;
  cv::distanceTransform(inner, depths, cv::DIST_L2, 3);
  std::vector<Heart> hearts(objects.count);
  for (int pixel = 0; pixel < std::ssize(owners); ++pixel) {
    if (owners[pixel] < 0) continue;
    Heart& heart = hearts[owners[pixel]];
    if (depths(pixel) > heart.depth) heart = {pixel, depths(pixel), heart.area};
    ++heart.area;
  }
  return hearts;
}

/// The mean of the voters' probabilities, or nothing unless all are sure of one class.
std::vector<float> consensus(const PatchVote& vote, std::span<const int> voters) {
  constexpr float kSure = 0.5F;
  const std::vector<float>& first = vote.probabilities[voters.front()];
  const auto winner = std::ranges::max_element(first) - first.begin();
  std::vector<float> mean(first.size());
  for (const int voter : voters) {
    const std::vector<float>& own = vote.probabilities[voter];
    if (!(own[winner] >= kSure)) return {};
    for (std::size_t index = 0; index < mean.size(); ++index)
      mean[index] += own[index] / static_cast<float>(voters.size());
  }
  return mean;
}

}  // namespace

PatchVote vote_with_patches(const Block& image, const Objects& objects, const Predictor& classifier, int patch_size) {
  const Window& window = image.window;
  const std::vector<Heart> hearts = hearts_of(objects, window);
  PatchVote vote{std::vector<std::vector<float>>(objects.count)};
  const auto is_answered = [&](int object) { return !vote.probabilities[object].empty(); };
  const auto ask = [&](std::vector<int> asked) {
    std::erase_if(asked, is_answered);
    for (std::size_t first = 0; first < asked.size(); first += classifier.batch_size()) {
      throw_if_stop_requested();
      std::vector<Block> patches;
      for (const int object : asked | std::views::drop(first) | std::views::take(classifier.batch_size())) {
        const int pixel = hearts[object].pixel;
        patches.push_back(image.part(
            square_around(window.x + (pixel % window.width), window.y + (pixel / window.width), patch_size)));
      }
      for (std::size_t next = first; Block& answer : classifier.predict(patches))
        vote.probabilities[asked[next++]] = std::move(answer.values);
    }
    vote.patches += asked.size();
  };

  std::vector<int> largest_first(objects.count);
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater{}, [&](int object) { return hearts[object].area; });
  for (const std::vector<int>& groups : std::views::reverse(objects.groups)) {
    std::map<int, std::vector<int>> parts_of;
    for (const int object : largest_first) parts_of[groups[object]].push_back(object);
    std::erase_if(parts_of, [](const auto& entry) { return entry.second.size() <= kVoters; });
    std::vector<int> voters;
    for (const auto& [group, parts] : parts_of) voters.insert(voters.end(), parts.begin(), parts.begin() + kVoters);
    ask(voters);
    for (const auto& [group, parts] : parts_of) {
      const std::vector<float> agreed = consensus(vote, std::span(parts).first(kVoters));
      for (const int part : parts) {
        if (!is_answered(part)) vote.probabilities[part] = agreed;
      }
    }
  }
  ask(largest_first);
  return vote;
}

}  // namespace cropmap::postprocess
