#include "pipeline/batch/records.h"

#include <fstream>

#include "io/digest.h"
#include "io/staging.h"

namespace cropmap {

void to_json(nlohmann::json& record, const Grid& grid) {
  record = {{"width", grid.width},
            {"height", grid.height},
            {"transform", grid.transform.terms},
            {"crs", grid.crs},
            {"pixel_size", grid.pixel_size.value_or(Point{1, 1})}};
}

void from_json(const nlohmann::json& record, Grid& grid) {
  grid = {record.at("width"),
          record.at("height"),
          {record.at("transform")},
          record.at("crs"),
          record.at("pixel_size").get<Point>()};
}

namespace pipeline {
namespace {

std::string bytes_of(const Record& record) {
  std::string bytes;
  Record::to_cbor(record, bytes);
  return bytes;
}

}  // namespace

Record read_record(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  Record record = Record::from_cbor(file, true, false);
  if (record.is_discarded()) record = nullptr;
  return record;
}

void write_record(const std::filesystem::path& path, const Record& record) { io::write_file(path, bytes_of(record)); }

void replace_record(const std::filesystem::path& path, const Record& record) {
  io::replace_file(path, [&](const std::filesystem::path& staged) { write_record(staged, record); });
}

std::string key_of(const Record& parts) { return io::sha256_of_text(bytes_of(parts)).substr(0, 16); }

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace pipeline
}  // namespace cropmap
