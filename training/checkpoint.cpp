#include "training/checkpoint.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "inference/safetensors.h"
#include "io/staging.h"

namespace cropmap::training {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their arguments' namespace
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(History::Reading, step, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(History, steps, seconds, losses, scores, checks, stopped_early)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EarlyStopping, patience, best, improved, idle_rounds)
// NOLINTEND(misc-use-internal-linkage)

namespace fs = std::filesystem;
using nlohmann::json;

Checkpoint::Checkpoint(fs::path folder, std::string tag, int fold, double seconds)
    : folder_(std::move(folder)),
      tag_(std::move(tag)),
      suffix_(fold == 0 ? ".safetensors" : std::format("-{}.safetensors", fold + 1)),
      seconds_(seconds) {}

std::optional<Checkpoint::State> Checkpoint::load() const {
  if (!exists()) return std::nullopt;
  try {
    inference::Safetensors file = inference::read_safetensors(state_path());
    if (file.metadata["tag"] != tag_) return std::nullopt;
    return State{json::parse(file.metadata["history"]), json::parse(file.metadata["stopping"]),
                 std::move(file.tensors)};
  } catch (const std::exception& failure) {
    throw InputError("The checkpoint cannot be read: {} Move {} away to start anew.", failure.what(), folder_);
  }
}

void Checkpoint::save(const State& state) {
  const Stopwatch clock;
  fs::create_directories(folder_);
  io::replace_file(state_path(), [&](const fs::path& path) {
    inference::write_safetensors(
        path, {{"tag", tag_}, {"history", json(state.history).dump()}, {"stopping", json(state.stopping).dump()}},
        state.learner);
  });
  saving_seconds_ = clock.seconds();
  since_saved_ = {};
}

void Checkpoint::save_best(const inference::Model& model) const {
  fs::create_directories(folder_);
  io::replace_file(best_path(), [&](const fs::path& path) { inference::save_model(model, path); });
}

void Checkpoint::remove() const {
  if (!fs::is_directory(folder_)) return;
  fs::remove(state_path());
  fs::remove(best_path());
  // A new scratch folder sweeps away those of killed runs.
  {
    const io::ScratchFolder sweeper(folder_);
  }
  std::error_code not_empty;
  fs::remove(folder_, not_empty);
}

}  // namespace cropmap::training
