#include "status/arguments.hpp"

#include <cstring>

namespace hitch {
namespace {

// Far above any struct, and low enough to catch a size that was never set.
constexpr std::uint32_t largest_struct = 4096;

Result<std::uint32_t> checked_struct_size(const void* given, StructSizes sizes, const char* name) {
  HITCH_TRY(require(given, name));
  const std::uint32_t size = struct_size_of(given);
  if (size < sizes.first || size > largest_struct) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the struct_size of ", name, " is ", size,
                "; set it to the struct's size, ", sizes.present);
  }
  return size;
}

Result<> write_output(std::string_view bytes, std::size_t needed, void* out, std::uint64_t capacity,
                      std::uint64_t* size) {
  HITCH_TRY(require(size, "size"));
  *size = bytes.size();
  if (out == nullptr) return {};
  if (capacity < needed) {
    return fail(CUHITCH_ERROR_OUTPUT_TOO_SMALL, "the output needs a capacity of ", needed,
                " bytes, and has ", capacity);
  }
  bytes.copy(static_cast<char*>(out), bytes.size());
  return {};
}

}  // namespace

Failure null_argument(const char* name) {
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, name, " is null");
}

Result<> require_known_flags(std::uint32_t flags, std::uint32_t known) {
  if ((flags & ~known) == 0) return {};
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
              "flags has bits that mean nothing here: ", TextPart::hex(flags & ~known));
}

Result<> read_struct_bytes(const void* given, void* copy, StructSizes sizes, const char* name) {
  HITCH_LET(given_size, checked_struct_size(given, sizes, name));
  const std::string_view bytes(static_cast<const char*>(given), given_size);
  if (bytes.find_first_not_of('\0', sizes.present) != std::string_view::npos) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, name,
                " sets fields that this release of cuhitch does not know; a newer one is needed");
  }
  std::memset(copy, 0, sizes.present);
  bytes.copy(static_cast<char*>(copy), sizes.present);
  return {};
}

Result<> write_struct_bytes(void* given, const void* value, StructSizes sizes, const char* name) {
  HITCH_LET(given_size, checked_struct_size(given, sizes, name));
  std::memset(given, 0, given_size);
  std::memcpy(given, value, std::min<std::size_t>(given_size, sizes.present));
  std::memcpy(given, &given_size, sizeof given_size);
  return {};
}

Result<> write_text(std::string_view text, char* out, std::uint64_t capacity, std::uint64_t* size) {
  HITCH_TRY(write_output(text, text.size() + 1, out, capacity, size));
  if (out != nullptr) out[text.size()] = '\0';
  return {};
}

Result<> write_bytes(std::string_view bytes, void* out, std::uint64_t capacity,
                     std::uint64_t* size) {
  return write_output(bytes, bytes.size(), out, capacity, size);
}

}  // namespace hitch
