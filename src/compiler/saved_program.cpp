// A program as bytes: a run of cache entries, each behind its size, and one for each architecture.
// It can also be read back from an image that it gave.
#include <cuhitch/program.h>

#include <cstring>

#include "cache/entry.hpp"
#include "compiler/program.hpp"
#include "image/image.hpp"
#include "image/note.hpp"
#include "source/sha256.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::DeviceCode;
using hitch::guard;
using hitch::Program;
using hitch::Result;

namespace {

// The last entry has a key of its own, so that bytes which end early are told from whole ones.
std::string key_of_entry(bool is_last) {
  return hitch::source::sha256(is_last ? "the end of a saved program" : "a saved program");
}

std::string encode_program(const Program& program) {
  std::string bytes;
  for (const DeviceCode& code : program.codes) {
    const bool is_last = &code == &program.codes.back();
    const std::string entry = hitch::cache::encode_entry(key_of_entry(is_last), code);
    const std::uint64_t size = entry.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(entry);
  }
  return bytes;
}

std::optional<DeviceCode> take_entry(std::string_view& bytes) {
  std::uint64_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  bytes.remove_prefix(sizeof size);
  const std::string_view entry = bytes.substr(0, size);
  bytes.remove_prefix(entry.size());
  return hitch::cache::decode_entry(key_of_entry(bytes.empty()), entry);
}

Result<std::unique_ptr<Program>> decode_program(std::string_view bytes) {
  std::vector<DeviceCode> codes;
  do {
    std::optional<DeviceCode> entry = take_entry(bytes);
    if (!entry) {
      return hitch::fail(CUHITCH_ERROR_INVALID_IMAGE,
                         "these bytes are damaged, or were not made by cuhitch_program_save of "
                         "this or an earlier cuhitch; compile the program again");
    }
    if (codes.empty() || !entry->arch.empty()) {
      codes.push_back(std::move(*entry));
      continue;
    }
    // Release 1.1 kept the PTX of a link's inputs so.
    for (auto& outline : outlines_of(*entry)) codes.back().outlines.push_back(std::move(outline));
  } while (!bytes.empty());
  return std::make_unique<Program>(std::move(codes));
}

Result<> publish_program_of(Result<hitch::Image> read, cuhitch_program* program) {
  HITCH_LET(image, std::move(read));
  if (image.codes.empty()) {
    return hitch::fail(CUHITCH_ERROR_INVALID_IMAGE, image.name, " is ",
                       hitch::describe_image_kind(image.kind),
                       " that cuhitch 1.2 or later did not make; load it as a module");
  }
  return hitch::publish(std::make_unique<Program>(std::move(image.codes)), program);
}

}  // namespace

cuhitch_status cuhitch_program_save(cuhitch_program program, void* out, uint64_t capacity,
                                    uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_LET(held, hitch::lease<Program>(program));
    return hitch::write_bytes(encode_program(*held), out, capacity, size);
  });
}

cuhitch_status cuhitch_program_restore(const void* saved, uint64_t saved_size,
                                       cuhitch_program* program) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(program, "program"));
    HITCH_TRY(hitch::require(saved, "saved"));
    HITCH_LET(made, decode_program({static_cast<const char*>(saved), saved_size}));
    return hitch::publish(std::move(made), program);
  });
}

cuhitch_status cuhitch_program_load_image(const void* image, uint64_t image_size,
                                          cuhitch_program* program) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(program, "program"));
    return publish_program_of(hitch::read_image(CUHITCH_IMAGE_AUTO, image, image_size, nullptr),
                              program);
  });
}

cuhitch_status cuhitch_program_load_file(const char* path, cuhitch_program* program) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(program, "program"));
    return publish_program_of(hitch::read_image_file(CUHITCH_IMAGE_AUTO, path), program);
  });
}
