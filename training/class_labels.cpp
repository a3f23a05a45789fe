#include "training/class_labels.h"

#include <algorithm>
#include <cmath>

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
        fallback_(background.value_or(-1)) {}

 private:
  Block read_inside(const Window& window) const override {
    Block block = codes_->read(window);
    if (fallback_ < 0 && !block.any_valid()) return block;
    float code = NAN;
    int class_of_code = fallback_;
    for (std::size_t i = 0; i < block.values.size(); ++i) {
      if (block.valid[i] != 0 && block.values[i] != code) {
        code = block.values[i];
        const auto found = classes_.find(static_cast<int>(code));
        class_of_code = found == classes_.end() ? fallback_ : found->second;
      }
      const int index = block.valid[i] != 0 ? class_of_code : fallback_;
      block.valid[i] = index >= 0 ? 1 : 0;
      block.values[i] = static_cast<float>(std::max(index, 0));
    }
    return block;
  }

  SourcePtr codes_;
  std::map<int, int> classes_;
  int fallback_;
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
