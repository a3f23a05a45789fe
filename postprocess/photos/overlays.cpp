#include "postprocess/photos/overlays.h"

#include <opencv2/imgproc.hpp>

namespace cropmap::postprocess {
namespace {

void tint(std::uint8_t* pixel, const Colour& colour, float opacity) {
  for (const std::uint8_t level : colour) {
    *pixel = cv::saturate_cast<std::uint8_t>(std::lerp(*pixel, level, opacity));
    ++pixel;
  }
}

}  // namespace

Picture with_heat(Picture picture, const Block& heat) {
  cv::Mat1f levels;
  cv::resize(cv::Mat(heat.values).reshape(1, heat.window.height), levels, {picture.width, picture.height}, 0, 0,
             cv::INTER_CUBIC);
  cv::Mat1b bytes;
  levels.convertTo(bytes, CV_8U, 255);
  cv::Mat3b colours;
  cv::applyColorMap(bytes, colours, cv::COLORMAP_INFERNO);
  for (std::uint8_t* pixel = picture.values.data(); const cv::Vec3b& colour : colours) {
    tint(pixel, {colour[2], colour[1], colour[0]}, 0.55F);
    pixel += 3;
  }
  return picture;
}

Picture with_mask(Picture picture, const ClassBlock& mask, const Legend& legend, const LeafClasses& classes) {
  cv::Mat1b indices;
  cv::resize(cv::Mat(mask.classes).reshape(1, mask.window.height), indices, {picture.width, picture.height}, 0, 0,
             cv::INTER_NEAREST_EXACT);
  for (std::uint8_t* pixel = picture.values.data(); const int index : indices) {
    if (classes.is_disease(index)) tint(pixel, legend[index].colour, 0.8F);
    if (classes.healthy && index == classes.background) tint(pixel, {}, 0.6F);
    pixel += 3;
  }
  return picture;
}

}  // namespace cropmap::postprocess
