#include "postprocess/photos/leaves.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::postprocess {

LeafClasses LeafClasses::of(const Legend& legend, const std::string& healthy_name) {
  LeafClasses classes{background_of(legend), class_called(legend, healthy_name)};
  if (!healthy_name.empty() && !classes.healthy)
    throw InputError("The model has no class '{}' to take for healthy leaf.", healthy_name);
  for (int index = 0; index < std::ssize(legend); ++index) {
    const std::string name = squeezed(legend[index].name);
    if (!classes.healthy && (name.starts_with("healthy") || name == "leaf")) classes.healthy = index;
    if (!classes.background && name == "0" && classes.healthy != index) classes.background = index;
  }
  return classes;
}

std::vector<Leaf> find_leaves(const ClassBlock& mask, const LeafClasses& classes) {
  constexpr std::size_t kPixelsPerSpeck = 500;
  const cv::Mat indices = cv::Mat(mask.classes).reshape(1, mask.window.height);
  cv::Mat1i parts;
  cv::Mat1i boxes;
  cv::Mat centres;
  const int count =
      cv::connectedComponentsWithStats(indices != classes.background.value_or(kNoClass), parts, boxes, centres);
  std::vector<Leaf> leaves;
  for (int part = 1; part < count; ++part) {
    leaves.push_back({{boxes(part, cv::CC_STAT_LEFT), boxes(part, cv::CC_STAT_TOP), boxes(part, cv::CC_STAT_WIDTH),
                       boxes(part, cv::CC_STAT_HEIGHT)},
                      boxes(part, cv::CC_STAT_AREA)});
  }
  for (auto index = mask.classes.begin(); const int part : parts) {
    if (classes.is_disease(*index++)) ++leaves[part - 1].diseased_pixels;
  }
  std::erase_if(leaves, [&](const Leaf& leaf) { return kPixelsPerSpeck * leaf.pixels < mask.window.area(); });
  std::ranges::stable_sort(leaves, std::greater{}, &Leaf::pixels);
  return leaves;
}

}  // namespace cropmap::postprocess
