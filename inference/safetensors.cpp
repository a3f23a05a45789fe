#include "inference/safetensors.h"

#include <array>
#include <bit>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/error.h"

namespace cropmap::inference {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* kMetadataKey = "__metadata__";
constexpr std::uint64_t kLargestHeaderBytes = 16U << 20U;

void read_bytes(std::istream& file, void* target, std::uint64_t count) {
  file.read(static_cast<char*>(target), static_cast<std::streamsize>(count));
}

void write_bytes(std::ostream& file, const void* source, std::uint64_t count) {
  file.write(static_cast<const char*>(source), static_cast<std::streamsize>(count));
}

std::optional<std::uint64_t> read_header_size(std::istream& file) {
  std::uint64_t bytes = 0;
  read_bytes(file, &bytes, sizeof bytes);
  return file && bytes <= kLargestHeaderBytes && file.peek() == '{' ? std::optional(bytes) : std::nullopt;
}

Safetensors read_tensors(std::istream& file, const json& header, std::uint64_t data_bytes,
                         const std::filesystem::path& path) {
  const std::streampos data_start = file.tellg();
  Safetensors contents;
  std::uint64_t claimed = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      entry.get_to(contents.metadata);
      continue;
    }
    const auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
    claimed += end - begin;
    if (begin > end || end > data_bytes || claimed > data_bytes) {
      throw InputError("{} is truncated or damaged: the tensor {} runs past its end.", path, name);
    }
    if (entry.at("dtype") != "F32") continue;
    Array array{entry.at("shape").get<Shape>(), std::vector<float>((end - begin) / sizeof(float))};
    double bytes = sizeof(float);
    for (const std::int64_t side : array.shape) bytes *= static_cast<double>(side);
    if (bytes != static_cast<double>(end - begin)) {
      throw InputError("{} is damaged: the size of the tensor {} does not match its shape.", path, name);
    }
    read_bytes(file.seekg(data_start + static_cast<std::streamoff>(begin)), array.values.data(), end - begin);
    contents.tensors[name] = std::move(array);
  }
  if (!file) throw InputError("{} cannot be read to its end.", path);
  return contents;
}

}  // namespace

bool looks_like_safetensors(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return path.extension() == ".safetensors" || read_header_size(file).has_value();
}

Safetensors read_safetensors(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) throw InputError("{} does not exist.", path);
  std::ifstream file(path, std::ios::binary);
  if (error || !file) throw InputError("{} is not a file that can be read.", path);

  const std::uint64_t header_bytes = read_header_size(file).value_or(0);
  if (header_bytes == 0) throw InputError("{} is not a .safetensors file, or is damaged.", path);
  std::string header(header_bytes, ' ');
  read_bytes(file, header.data(), header_bytes);
  if (!file) throw InputError("{} is truncated: it ends within its header.", path);
  try {
    return read_tensors(file, json::parse(header), size - sizeof header_bytes - header_bytes, path);
  } catch (const json::exception& failure) {
    throw InputError("{} is damaged: its header does not parse (JSON error {}).", path, failure.id);
  }
}

void write_safetensors(const std::filesystem::path& path, const std::map<std::string, std::string>& metadata,
                       const Weights& tensors) {
  json header{{kMetadataKey, metadata}};
  std::uint64_t offset = 0;
  for (const auto& [name, array] : tensors) {
    const std::uint64_t end = offset + (array.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  // Readers that map the file want its data aligned.
  text.append((8 - (text.size() % 8)) % 8, ' ');

  std::ofstream file(path, std::ios::binary);
  const std::uint64_t header_bytes = text.size();
  write_bytes(file, &header_bytes, sizeof header_bytes);
  file << text;
  for (const auto& [name, array] : tensors) write_bytes(file, array.values.data(), array.values.size() * sizeof(float));
  file.close();
  if (!file) throw Error("Could not write {}: {}", path.filename(), std::generic_category().message(errno));
}

}  // namespace cropmap::inference
