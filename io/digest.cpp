#include "io/digest.h"

#include <openssl/evp.h>

#include <array>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

#include "core/error.h"

namespace cropmap::io {
namespace {

std::string sha256_of(std::istream& stream) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool succeeded = context && EVP_DigestInit(context.get(), EVP_sha256()) == 1;
  std::vector<char> buffer(1U << 16U);
  while (succeeded && stream.read(buffer.data(), std::ssize(buffer)).gcount() > 0)
    succeeded = EVP_DigestUpdate(context.get(), buffer.data(), stream.gcount()) == 1;
  std::array<unsigned char, 32> digest{};
  if (!succeeded || !stream.eof() || EVP_DigestFinal(context.get(), digest.data(), nullptr) != 1)
    throw Error("Could not compute a SHA-256 checksum.");
  std::string text;
  for (const unsigned char byte : digest) text += std::format("{:02x}", byte);
  return text;
}

}  // namespace

std::string sha256_of_text(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return sha256_of(stream);
}

std::string sha256_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return sha256_of(file);
}

}  // namespace cropmap::io
