// A program as bytes: a run of cache entries, each behind its size. The first is the program's own
// code, and each further one the PTX of an input that it was linked from.
#include <cuhitch/program.h>

#include <cstring>

#include "cache/entry.hpp"
#include "compiler/program.hpp"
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

void append_entry(std::string& bytes, const DeviceCode& code, bool is_last) {
  const std::string entry = hitch::cache::encode_entry(key_of_entry(is_last), code);
  const std::uint64_t size = entry.size();
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(entry);
}

std::string encode_program(const Program& program) {
  std::string bytes;
  append_entry(bytes, program.code, program.input_ptx.empty());
  for (const std::string& ptx : program.input_ptx) {
    DeviceCode input;
    input.ptx = ptx;
    append_entry(bytes, input, &ptx == &program.input_ptx.back());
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
  auto program = std::make_unique<Program>();
  std::optional<DeviceCode> entry = take_entry(bytes);
  if (entry) program->code = *entry;
  while (entry && !bytes.empty()) {
    entry = take_entry(bytes);
    if (entry) program->input_ptx.push_back(std::move(entry->ptx));
  }
  if (entry) return program;
  return hitch::fail(CUHITCH_ERROR_INVALID_IMAGE,
                     "these bytes are damaged, or were not made by cuhitch_program_save of this "
                     "or an earlier cuhitch; compile the program again");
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
