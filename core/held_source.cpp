#include "core/held_source.h"

namespace cropmap {

SourcePtr held(SourceInfo info, Block block) {
  info.bands.resize(block.bands);
  return make_source(std::move(info), [block = std::move(block)](const Window& window) { return block.part(window); });
}

SourcePtr cropped(SourcePtr source, const Window& window) {
  if (window == source->grid().window()) return source;
  SourceInfo info = source->info();
  info.grid = info.grid.part(window);
  return make_source(info, [source = std::move(source), window](const Window& part) {
    Block block = source->read(part.moved(window.x, window.y));
    block.window = part;
    return block;
  });
}

}  // namespace cropmap
