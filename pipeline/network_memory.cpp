#include "pipeline/network_memory.h"

#include <fstream>
#include <future>

#include "core/error.h"
#include "core/progress.h"
#include "io/byte_raster.h"
#include "io/staging.h"
#include "pipeline/report/preview.h"
#include "tiling/decision.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

class FinishedAnswer final : public NetworkMemory {
 public:
  FinishedAnswer(const fs::path& unsieved, const fs::path& confidence) : classes_(unsieved), confidence_(confidence) {}

  std::size_t tiles() const override { return SIZE_MAX; }
  ClassBlock recall(const Window& finished) override {
    return {finished, classes_.read(finished), confidence_.read(finished)};
  }

 private:
  io::ByteRaster classes_;
  io::ByteRaster confidence_;
};

/// A journal of tiles, and a mark that says how many of them have surely reached the disk.
class Checkpoint final : public NetworkMemory {
 public:
  Checkpoint(const fs::path& folder, std::string tag, double seconds, Preview* preview)
      : journal_path_(folder / "tiles"),
        mark_path_(folder / "mark"),
        tag_(std::move(tag)),
        seconds_(seconds),
        preview_(preview) {
    if (!read_mark()) {
      recalled_ = 0;
      fs::remove(mark_path_);
      io::write_file(journal_path_, "");
    }
    journal_.open(journal_path_, std::ios::binary | std::ios::in | std::ios::out);
    count_ = recalled_;
  }

  std::size_t tiles() const override { return recalled_; }
  bool has_imagery() const override { return true; }

  ClassBlock recall(const Window& finished) override {
    ClassBlock block = tiling::unobserved(finished);
    if (journal_.get() != 0) {
      for (auto* plane : {&block.classes, &block.confidence})
        journal_.read(reinterpret_cast<char*>(plane->data()), std::ssize(*plane));
    }
    if (!journal_) throw Error("The checkpoint {} is damaged.", journal_path_);
    return block;
  }

  void keep(const ClassBlock& block) override {
    if (count_++ == recalled_) journal_.seekp(0, std::ios::cur);
    const bool observed = std::ranges::min(block.classes) != kNoClass;
    journal_.put(observed ? 1 : 0);
    if (observed) {
      for (const auto* plane : {&block.classes, &block.confidence})
        journal_.write(reinterpret_cast<const char*>(plane->data()), std::ssize(*plane));
    }
    check_journal();
    if (since_saved_.seconds() >= seconds_) save();
  }

  void pause(bool done) override {
    // What is left of a short scene is not worth the writing.
    if (count_ > recalled_ && (!done || saving_.valid())) save();
    if (saving_.valid()) saving_.get();
  }

 private:
  bool read_mark() {
    std::ifstream mark(mark_path_, std::ios::binary);
    std::string tag;
    std::uintmax_t bytes = 0;
    if (!(mark >> tag >> recalled_ >> bytes).ignore() || tag != tag_ || !fs::exists(journal_path_) ||
        fs::file_size(journal_path_) < bytes)
      return false;
    return preview_ == nullptr || preview_->restore_imagery({std::istreambuf_iterator(mark), {}});
  }

  void check_journal() const {
    if (!journal_) throw Error("Could not write a checkpoint: {}", std::generic_category().message(errno));
  }

  void save() {
    if (saving_.valid()) saving_.get();
    journal_.flush();
    check_journal();
    saving_ = std::async(std::launch::async,
                         [this, head = std::format("{} {} {}\n", tag_, count_, std::int64_t{journal_.tellp()})] {
                           io::flush_to_disk(journal_path_);
                           io::replace_file(mark_path_, [&](const fs::path& path) {
                             io::write_file(path, head + (preview_ != nullptr ? preview_->imagery_so_far() : ""));
                           });
                         });
    since_saved_ = {};
  }

  fs::path journal_path_;
  fs::path mark_path_;
  std::string tag_;
  double seconds_;
  Preview* preview_;
  std::fstream journal_;
  std::size_t recalled_ = 0;
  std::size_t count_ = 0;
  Stopwatch since_saved_;
  std::future<void> saving_;
};

}  // namespace

std::unique_ptr<NetworkMemory> finished_answer(const fs::path& unsieved, const fs::path& confidence) {
  return std::make_unique<FinishedAnswer>(unsieved, confidence);
}

std::unique_ptr<NetworkMemory> checkpoint_in(const fs::path& folder, const std::string& tag, double seconds,
                                             Preview* preview) {
  return std::make_unique<Checkpoint>(folder, tag, seconds, preview);
}

}  // namespace cropmap::pipeline
