// SHA-256, as FIPS 180-4 defines it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace hitch::source {

class Sha256 {
 public:
  static constexpr std::size_t digest_size = 32;

  void add(std::string_view bytes);
  // Each goes in with its length, so that no two lists of fields give the same bytes.
  void add_field(std::string_view bytes);
  void add_number(std::uint64_t number);

  // The digest's bytes, for what was added so far.
  [[nodiscard]] std::string digest() const;

 private:
  static constexpr std::size_t block_size = 64;

  void compress();

  std::array<std::uint32_t, 8> state_{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                      0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  std::array<unsigned char, block_size> block_{};
  std::uint64_t length_ = 0;
};

std::string sha256(std::string_view bytes);
std::string to_hex(std::string_view bytes);

}  // namespace hitch::source
