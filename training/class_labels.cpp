#include "training/class_labels.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::training {
namespace {

class ClassLabels final : public Source {
 public:
  ClassLabels(SourcePtr codes, std::map<int, int> classes, std::optional<int> background)
      : Source(codes->info()),
        codes_(std::move(codes)),
        classes_(std::move(classes)),
        fallback_(background.value_or(-1)) {
    for (int code = 0; code < std::ssize(of_small_codes_); ++code) of_small_codes_.at(code) = look_up(code);
  }

 private:
  int look_up(int code) const {
    const auto found = classes_.find(code);
    return found == classes_.end() ? fallback_ : found->second;
  }

  Block read_inside(const Window& window) const override {
    Block block = codes_->read(window);
    if (fallback_ < 0 && !block.any_valid()) return block;
    std::uint8_t* valid = block.valid.data();
    for (float& value : block.values) {
      const auto code = static_cast<int>(value);
      const int own = code >= 0 && code < std::ssize(of_small_codes_) ? of_small_codes_[code] : look_up(code);
      const int index = *valid != 0 ? own : fallback_;
      *valid++ = index >= 0 ? 1 : 0;
      value = static_cast<float>(std::max(index, 0));
    }
    return block;
  }

  SourcePtr codes_;
  std::map<int, int> classes_;
  int fallback_;
  std::array<int, 256> of_small_codes_{};
};

}  // namespace

Legend legend_of(const std::vector<io::Labels>& files) {
  std::vector<std::string> values;
  std::map<std::string, std::string> names;
  std::map<std::string, int> uses;
  for (const io::Labels& labels : files) {
    for (const auto& [code, label] : labels.meanings) {
      if (!names.emplace(label.value, label.name).second) continue;
      values.push_back(label.value);
      ++uses[label.name];
    }
  }
  Legend legend = legend_from_labels(values);
  for (MapClass& entry : legend) {
    const std::string& name = names[entry.name];
    if (!name.empty()) entry.name = uses[name] == 1 ? name : std::format("{} ({})", name, entry.name);
  }
  return legend;
}

SourcePtr class_labels(const io::Labels& labels, const Legend& legend, std::optional<int> background,
                       Progress& progress) {
  std::map<int, int> classes;
  std::vector<std::string> unlisted;
  for (const auto& [code, label] : labels.meanings) {
    std::optional<int> index = class_listing(legend, label.value);
    if (!index) index = class_of(legend, label.name.empty() ? label.value : label.name);
    if (index) {
      classes[code] = *index;
    } else {
      unlisted.push_back(label.value);
    }
  }
  const std::string& path = labels.codes->info().name;
  if (classes.empty() && !unlisted.empty()) {
    throw io::Elsewhere("The legend lists none of the labels in {}, which are: {}. Put them in its labels column.",
                        path, listed(unlisted));
  }
  if (!unlisted.empty()) {
    progress.warn(std::format("The legend does not list these labels of {}, so their ground counts as unlabelled: {}.",
                              path, listed(unlisted)));
  }
  return std::make_shared<ClassLabels>(labels.codes, std::move(classes), background);
}

}  // namespace cropmap::training
