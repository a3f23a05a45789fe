#include "training/photos/duplicates.h"

#include <bit>
#include <cstring>
#include <numeric>
#include <opencv2/calib3d.hpp>
#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>

#include "core/grid.h"
#include "core/wide.h"
#include "postprocess/disjoint_sets.h"
#include "tiling/stream.h"

// Cheap summaries name a few candidates for each photo. A pair is a copy if some way of laying one over the other makes
// their fine detail agree: a flip or a quarter turn, or the similarity that their corners vote for.
namespace cropmap::training {
namespace {

constexpr int kThumbnail = 96;
constexpr int kMostCorners = 256;

struct Corners {
  int count = 0;
  std::array<std::array<float, 2>, kMostCorners> places{};
  std::array<std::array<std::uint64_t, 4>, kMostCorners> descriptors{};
};

struct Print {
  int width = 0;
  int height = 0;
  std::array<std::uint8_t, 1UL * kThumbnail * kThumbnail> grey{};
  Corners plain;
  /// Their places are those in the mirror image.
  Corners mirrored;

  cv::Mat1b thumbnail() { return {kThumbnail, kThumbnail, grey.data()}; }
};

Corners corners_of(const cv::Mat& grey) {
  constexpr int kPatch = 21;
  Corners corners;
  if (std::min(grey.rows, grey.cols) < 2 * kPatch) return corners;
  std::vector<cv::KeyPoint> points;
  cv::Mat descriptors;
  cv::ORB::create(kMostCorners, 1.2F, 4, kPatch / 2, 0, 2, cv::ORB::HARRIS_SCORE, kPatch, 7)
      ->detectAndCompute(grey, cv::noArray(), points, descriptors);
  corners.count = std::min(kMostCorners, descriptors.rows);
  for (int i = 0; i < corners.count; ++i) corners.places.at(i) = {points[i].pt.x, points[i].pt.y};
  if (corners.count > 0)
    std::memcpy(corners.descriptors.data(), descriptors.data, corners.count * sizeof(corners.descriptors[0]));
  return corners;
}

std::vector<float> unit_length(const cv::Mat1f& values) {
  const cv::Mat1f scaled(values / std::max(cv::norm(values), 1e-9));
  return {scaled.begin(), scaled.end()};
}

/// Of hues and saturations, which neither geometry nor exposure changes much. Black and white are what fills the
/// corners of a turned copy.
std::vector<float> colour_summary(const cv::Mat3b& colours) {
  constexpr int kBins = 16;
  cv::Mat1f counts(kBins, kBins, 0.0F);
  for (const cv::Vec3b& colour : colours) {
    const int total = colour[0] + colour[1] + colour[2];
    if (total < 60 || total > 735) continue;
    const auto bin = [&](int level) { return std::clamp((2 * kBins * level / total) - (kBins / 5), 0, kBins - 1); };
    ++counts(bin(colour[0]), bin(colour[1]));
  }
  cv::GaussianBlur(counts, counts, {3, 3}, 0.5);
  cv::sqrt(counts, counts);
  return unit_length(counts);
}

/// The strengths of its coarsest waves, which neither colour nor a flip changes.
std::vector<float> layout_summary(const cv::Mat1f& thumbnail) {
  constexpr int kWaves = 10;
  cv::Mat1f spectrum;
  cv::dct(thumbnail, spectrum);
  cv::Mat1f strengths(cv::abs(spectrum(cv::Rect(0, 0, kWaves, kWaves))));
  strengths(0, 0) = 0;
  cv::sqrt(strengths + strengths.t(), strengths);
  return unit_length(strengths);
}

cv::Mat1f detail_of(const cv::Mat1f& grey) {
  cv::Mat1f fine;
  cv::Mat1f coarse;
  cv::GaussianBlur(grey, fine, {}, 0.8);
  cv::GaussianBlur(grey, coarse, {}, 2);
  const cv::Mat1f detail(fine - coarse);
  // A leaf's outline on a plain ground would outweigh all that lies within it.
  return detail / (cv::abs(detail) + 2);
}

/// Compares two maps of detail within `part`. Where most of that is plain, as around a narrow leaf on paper, unlike
/// photos can correlate well too, and so the bar rises from `least` towards one.
bool agree(const cv::Mat1f& first, const cv::Mat1f& second, const cv::Mat1b& part, double least) {
  constexpr float kFaint = 0.15F;
  const double plain = cv::mean(cv::abs(first) < kFaint, part)[0] / 255;
  const double lengths = cv::norm(first, cv::NORM_L2, part) * cv::norm(second, cv::NORM_L2, part);
  const double product = cv::mean(first.mul(second), part)[0] * cv::countNonZero(part);
  return product > std::lerp(least, 1, plain) * lengths;
}

bool agree_under_a_symmetry(const cv::Mat1f& first, cv::Mat1f second) {
  constexpr double kLeastCorrelation = 0.75;
  const cv::Mat1b whole(first.size(), 1);
  second = second.clone();
  for (int step = 0; step < 8; ++step) {
    if (agree(first, second, whole, kLeastCorrelation)) return true;
    if (step % 2 == 0) {
      cv::transpose(second, second);
    } else {
      cv::flip(second, second, 1);
    }
  }
  return false;
}

/// The pairs of corners that are each other's best match. OpenCV's matcher spends most of its time on calls.
CROPMAP_WIDE std::vector<std::pair<int, int>> matching_corners(const Corners& from, const Corners& to) {
  constexpr int kMostBitsApart = 64;
  using Match = std::pair<int, int>;
  // The bits apart, and the other corner.
  std::vector<Match> forward(from.count, {kMostBitsApart, -1});
  std::vector<Match> backward(to.count, {kMostBitsApart, -1});
  for (int i = 0; i < from.count; ++i) {
    for (int j = 0; j < to.count; ++j) {
      int apart = 0;
      for (std::size_t word = 0; word < from.descriptors[i].size(); ++word)
        apart += std::popcount(from.descriptors[i][word] ^ to.descriptors[j][word]);
      if (apart < forward[i].first) forward[i] = {apart, j};
      if (apart < backward[j].first) backward[j] = {apart, i};
    }
  }
  std::vector<std::pair<int, int>> pairs;
  for (int i = 0; i < from.count; ++i) {
    if (const int j = forward[i].second; j >= 0 && backward[j].second == i) pairs.emplace_back(i, j);
  }
  return pairs;
}

/// From the places of `from` to those of `to`.
std::optional<cv::Matx33d> similarity(const Corners& from, const Corners& to) {
  constexpr int kFewestVotes = 14;
  std::vector<cv::Point2f> sources;
  std::vector<cv::Point2f> targets;
  for (const auto& [i, j] : matching_corners(from, to)) {
    sources.emplace_back(from.places.at(i)[0], from.places.at(i)[1]);
    targets.emplace_back(to.places.at(j)[0], to.places.at(j)[1]);
  }
  if (std::ssize(sources) < kFewestVotes) return std::nullopt;
  cv::Mat votes;
  const cv::Mat found = cv::estimateAffinePartial2D(sources, targets, votes, cv::RANSAC, 3, 200);
  if (found.empty() || cv::countNonZero(votes) < kFewestVotes) return std::nullopt;
  cv::Matx33d whole = cv::Matx33d::eye();
  std::copy_n(found.ptr<double>(), 6, std::begin(whole.val));
  return whole;
}

/// A shared watermark gets votes too, and so the rest must agree as well.
bool agree_when_aligned(Print& first, Print& second, bool mirrored) {
  constexpr double kLeastCorrelation = 0.5;
  constexpr double kLeastOverlap = 0.2;
  const auto mapping = similarity(mirrored ? second.mirrored : second.plain, first.plain);
  if (!mapping) return false;
  const auto from_thumbnail = [](const Print& print) {
    const Point scale{1.0 * print.width / kThumbnail, 1.0 * print.height / kThumbnail};
    return cv::Matx33d(scale.x, 0, (scale.x - 1) / 2, 0, scale.y, (scale.y - 1) / 2, 0, 0, 1);
  };
  const auto warp = (from_thumbnail(first).inv() * *mapping * from_thumbnail(second)).get_minor<2, 3>(0, 0);
  cv::Mat1f source(second.thumbnail());
  if (mirrored) cv::flip(source, source, 1);
  cv::Mat1f laid;
  cv::Mat1b covered;
  cv::warpAffine(source, laid, warp, source.size(), cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  cv::warpAffine(cv::Mat1b(source.size(), 1), covered, warp, source.size(), cv::INTER_NEAREST);
  return cv::mean(covered)[0] >= kLeastOverlap &&
         agree(detail_of(first.thumbnail()), detail_of(laid), covered, kLeastCorrelation);
}

bool are_copies(Print& first, Print& second) {
  // On pictures this small, Intel's kernels take three times as long as OpenCV's own. The setting is per thread.
  cv::ipp::setUseIPP(false);
  return first.grey == second.grey ||
         agree_under_a_symmetry(detail_of(first.thumbnail()), detail_of(second.thumbnail())) ||
         agree_when_aligned(first, second, false) || agree_when_aligned(first, second, true);
}

}  // namespace

DuplicateFinder::DuplicateFinder(const std::filesystem::path& scratch, std::size_t count)
    : prints_(scratch, sizeof(Print), count), summaries_(count) {}

void DuplicateFinder::add(std::size_t index, const Picture& picture) {
  const cv::Mat colours = cv::Mat(picture.values).reshape(3, picture.height);
  cv::Mat grey;
  cv::cvtColor(colours, grey, cv::COLOR_RGB2GRAY);
  Print print{picture.width, picture.height, {}, corners_of(grey), {}};
  cv::resize(grey, print.thumbnail(), {kThumbnail, kThumbnail}, 0, 0, cv::INTER_AREA);
  cv::flip(grey, grey, 1);
  print.mirrored = corners_of(grey);
  prints_.write(index, &print);
  summaries_[index] = {colour_summary(colours), layout_summary(print.thumbnail())};
}

std::vector<std::pair<int, int>> DuplicateFinder::candidates() const {
  constexpr int kRowsAtOnce = 64;
  std::vector<int> added;
  for (int index = 0; index < std::ssize(summaries_); ++index) {
    if (!summaries_[index][0].empty()) added.push_back(index);
  }
  const auto count = static_cast<int>(added.size());
  std::vector<std::pair<int, int>> pairs;
  for (const auto& [kind, neighbours] : {std::pair(0, 12), std::pair(1, 4)}) {
    cv::Mat all;
    for (const int index : added) all.push_back(cv::Mat(summaries_[index].at(kind)).reshape(1, 1));
    const int with_itself = std::min(count, neighbours + 1);
    const auto nearest_of = [&](std::size_t block) {
      const int top = static_cast<int>(block) * kRowsAtOnce;
      cv::Mat1f likeness;
      cv::gemm(all.rowRange(top, std::min(count, top + kRowsAtOnce)), all, 1, cv::noArray(), 0, likeness, cv::GEMM_2_T);
      std::vector<std::pair<int, int>> found;
      std::vector<int> order(count);
      for (int row = 0; row < likeness.rows; ++row) {
        std::iota(order.begin(), order.end(), 0);
        std::ranges::partial_sort(order, order.begin() + with_itself, std::greater{},
                                  [&](int other) { return likeness(row, other); });
        for (const int other : std::span(order).first(with_itself)) {
          if (other != top + row) found.emplace_back(std::minmax(added[other], added[top + row]));
        }
      }
      return found;
    };
    tiling::stream(divide_up(count, kRowsAtOnce), nearest_of,
                   [&](const auto& found) { pairs.insert(pairs.end(), found.begin(), found.end()); });
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

std::vector<int> DuplicateFinder::originals(Progress& progress) const {
  const std::vector<std::pair<int, int>> pairs = candidates();
  postprocess::DisjointSets groups(summaries_.size());
  std::size_t done = 0;
  tiling::stream(
      pairs.size(),
      [&](std::size_t index) {
        Print first;
        Print second;
        prints_.read(pairs[index].first, &first);
        prints_.read(pairs[index].second, &second);
        return are_copies(first, second);
      },
      [&](bool copies) {
        if (copies) groups.join(pairs[done].first, pairs[done].second);
        progress.advance("Finding duplicates", static_cast<double>(++done) / static_cast<double>(pairs.size()));
      });
  std::vector<int> roots(summaries_.size());
  for (int index = 0; index < std::ssize(roots); ++index) roots[index] = groups.root(index);
  return roots;
}

}  // namespace cropmap::training
