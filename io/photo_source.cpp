#include "io/photo_source.h"

#include "core/held_source.h"
#include "io/photo.h"

namespace cropmap::io {

SourceInfo picture_info(const std::string& name, const Window& extent) {
  SourceInfo info;
  info.name = name;
  info.grid.width = extent.width;
  info.grid.height = extent.height;
  info.bands = {{"red"}, {"green"}, {"blue"}};
  info.kind = ValueKind::colour8;
  info.stored_as_integers = true;
  return info;
}

SourcePtr picture_source(const std::string& name, Picture picture) {
  const SourceInfo info = picture_info(name, picture.window());
  return make_source(info, [picture = std::move(picture)](const Window& window) { return picture.read(window); });
}

SourcePtr open_photo_source(const std::string& path, int side) {
  try {
    const Photo photo = read_photo(path, Fit::within, side);
    const SourcePtr source = picture_source(path, photo.within(side));
    SourceInfo info = source->info();
    info.files = {path};
    if (info.grid.window() != photo.extent) info.steps = {kShrunkStep};
    return make_source(info, [source](const Window& window) { return source->read(window); });
  } catch (const InputError& reason) {
    throw InputError("{} cannot be read as a photo. {}", path, reason.what());
  }
}

Labels shrunk_labels(Labels labels, const SourceInfo& scene) {
  constexpr int kRowsAtOnce = 64;
  const Window from = labels.codes->grid().window();
  Block small(scene.grid.window(), 1);
  const auto nearest = [](int position, int length, int from_length) {
    return static_cast<int>((position + 0.5) * from_length / length);
  };
  Block strip;
  for (int y = 0; y < small.window.height; ++y) {
    const int row = nearest(y, small.window.height, from.height);
    if (row >= strip.window.bottom()) strip = labels.codes->read({0, row, from.width, kRowsAtOnce});
    for (int x = 0; x < small.window.width; ++x) {
      const std::size_t place = strip.window.offset(nearest(x, small.window.width, from.width), row);
      small.values[small.window.offset(x, y)] = strip.values[place];
      small.valid[small.window.offset(x, y)] = strip.valid[place];
    }
  }
  const SourceInfo& own = labels.codes->info();
  labels.codes = held(label_source_info(own.name, own.files, scene), std::move(small));
  labels.bounds = scene.grid.window();
  return labels;
}

}  // namespace cropmap::io
