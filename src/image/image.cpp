#include "image/image.hpp"

#include <algorithm>
#include <array>

#include "image/containers.hpp"
#include "image/elf.hpp"
#include "image/fatbinary.hpp"
#include "image/note.hpp"
#include "image/ptx.hpp"
#include "platform/files.hpp"
#include "status/arguments.hpp"

namespace hitch {
namespace {

struct Format {
  std::int32_t kind;
  const char* description;
  bool (*matches)(std::string_view image);
  Result<> (*read)(Image& image);
};

template <Result<> (*read)(std::string_view, Contents&)>
Result<> read_noted(Image& image) {
  const bool is_text = image.kind == CUHITCH_IMAGE_PTX;
  HITCH_TRY(read(image.bytes, image.contents));
  if (is_text) image.bytes.resize(std::min(image.bytes.size(), image.bytes.find('\0')));
  HITCH_LET(code, read_note(image.bytes, !is_text));
  if (!code) return {};
  add_noted(*code, image.contents);
  image.bytes = is_text ? code->ptx : code->cubin;
  image.codes.push_back(std::move(*code));
  return {};
}

Result<> read_container(Image& image) {
  HITCH_LET(codes, read_fatbinary(image.bytes, image.contents));
  image.codes = std::move(codes);
  return {};
}

constexpr std::array<Format, 5> formats{{
    {CUHITCH_IMAGE_CUBIN, "a cubin", is_cubin, read_noted<read_cubin>},
    {CUHITCH_IMAGE_PTX, "PTX", is_ptx, read_noted<read_ptx>},
    {CUHITCH_IMAGE_FATBINARY, "a fatbinary", is_fatbinary, read_container},
    {CUHITCH_IMAGE_OBJECT, "an object file", is_object,
     [](Image& image) { return check_object(image.bytes); }},
    {CUHITCH_IMAGE_LIBRARY, "a library", is_archive,
     [](Image& image) { return check_archive(image.bytes); }},
}};

Failure unrecognised(std::string_view bytes, std::string_view name) {
  if (bytes.empty()) return fail(CUHITCH_ERROR_INVALID_IMAGE, name, " is empty");
  const bool is_source = bytes.find("__global__") != std::string_view::npos ||
                         bytes.find("__device__") != std::string_view::npos;
  return fail(CUHITCH_ERROR_INVALID_IMAGE, name, " (", bytes.size(),
              " bytes) is not a cubin, PTX, a fatbinary, an object file or a library",
              is_source ? "; it looks like CUDA C++, which must be compiled first" : "");
}

Failure too_large(std::string_view name) {
  return fail(CUHITCH_ERROR_TOO_LARGE, name, " is larger than the ", max_image_size >> 30U,
              " GiB that an image may have");
}

}  // namespace

const char* describe_image_kind(std::int32_t kind) {
  const auto format = std::ranges::find(formats, kind, &Format::kind);
  return format != formats.end() ? format->description : nullptr;
}

Result<Image> read_image(std::int32_t kind, std::string bytes, std::string name) {
  if (kind != CUHITCH_IMAGE_AUTO && describe_image_kind(kind) == nullptr) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "kind is ", kind,
                ", which is no CUHITCH_IMAGE_ constant");
  }
  // Editors put a byte order mark before PTX, and the driver refuses it.
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  const auto format =
      std::ranges::find_if(formats, [&](const Format& each) { return each.matches(bytes); });
  if (format == formats.end()) return unrecognised(bytes, name);

  Image image{format->kind, std::move(name), std::move(bytes), {}};
  if (const Result<> read = format->read(image); !read) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, image.name,
                " is cut short or damaged: ", read.failure().message(), "; copy or build it again");
  }
  if (kind != CUHITCH_IMAGE_AUTO && kind != format->kind) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, image.name, " is ", format->description, ", not ",
                describe_image_kind(kind));
  }
  return image;
}

Result<Image> read_image(std::int32_t kind, const void* bytes, std::uint64_t size,
                         const char* name) {
  std::string label = name != nullptr && *name != '\0' ? valid_utf8(name) : "the image";
  if (size == 0) return read_image(kind, std::string(), std::move(label));
  HITCH_TRY(require(bytes, "image"));
  if (size > max_image_size) return too_large(label);
  return read_image(kind, std::string(static_cast<const char*>(bytes), size), std::move(label));
}

Result<Image> read_image_file(std::int32_t kind, const char* path) {
  HITCH_TRY(require(path, "path"));
  std::string name = valid_utf8(path);
  std::error_code error;
  std::optional<std::string> bytes = platform::read_file(path, max_image_size, error);
  if (bytes) return read_image(kind, std::move(*bytes), std::move(name));
  if (error == std::errc::file_too_large) return too_large(name);
  return fail(CUHITCH_ERROR_FILE, "cannot read \"", name, "\": ",
              error == std::errc::not_supported ? "it is not a regular file" : error.message());
}

}  // namespace hitch
