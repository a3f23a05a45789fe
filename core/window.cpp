#include "core/window.h"

namespace cropmap {

Window Window::intersection(const Window& other) const {
  const int left = std::max(x, other.x);
  const int top = std::max(y, other.y);
  const Window shared{left, top, std::min(right(), other.right()) - left, std::min(bottom(), other.bottom()) - top};
  return shared.empty() ? Window{} : shared;
}

std::vector<Window> split(const Window& window, int size) {
  std::vector<Window> parts;
  for (int y = window.y / size * size; y < window.bottom(); y += size) {
    for (int x = window.x / size * size; x < window.right(); x += size) {
      parts.push_back(window.intersection({x, y, size, size}));
    }
  }
  return parts;
}

}  // namespace cropmap
