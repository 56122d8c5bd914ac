#include "compiler/request.hpp"

#include <cstring>
#include <set>

#include "source/lexer.hpp"
#include "source/source_text.hpp"
#include "status/arguments.hpp"

namespace hitch::compiler {
namespace {

constexpr std::uint64_t max_list_length = 65536;
constexpr std::uint64_t max_list_size = std::uint64_t{16} << 20;
constexpr std::size_t max_nesting = 10000;
constexpr const char* default_name = "program.cu";

Result<std::vector<std::string>> read_list(const char* const* items, std::uint64_t count,
                                           const char* list) {
  if (count > max_list_length) {
    return fail(CUHITCH_ERROR_TOO_LARGE, list, " has ", count, " items; the limit is ",
                max_list_length);
  }
  if (count != 0) HITCH_TRY(require(items, list));
  std::vector<std::string> texts;
  std::uint64_t room = max_list_size;
  for (const char* item : std::span(items, count)) {
    if (item == nullptr || *item == '\0') {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, list, "[", texts.size(), "] is ",
                  item == nullptr ? "null" : "empty");
    }
    const std::size_t length = std::strlen(item);
    if (length > room) {
      return fail(CUHITCH_ERROR_TOO_LARGE, list, " holds more than the limit of ",
                  max_list_size >> 20, " MiB");
    }
    room -= length;
    texts.emplace_back(item, length);
  }
  return texts;
}

Result<> check_sizes(std::uint64_t source_size, std::span<const std::uint64_t> header_sizes) {
  bool fits = source_size <= max_text_size;
  std::uint64_t room = max_text_size - source_size;
  for (const std::uint64_t size : header_sizes) {
    fits = fits && size <= room;
    room -= size;
  }
  if (fits) return {};
  return fail(CUHITCH_ERROR_TOO_LARGE, "the source and its headers are larger than the limit of ",
              max_text_size >> 20, " MiB; pass large data to the kernel in a buffer");
}

// NVRTC recurses for each bracket, and would take the process down when its stack ran out.
Result<> check_nesting(std::string_view text, std::string_view name) {
  if (text.size() <= max_nesting) return {};
  source::Lexer lexer(text);
  std::size_t depth = 0;
  for (source::Token token = lexer.next(); token.kind != source::Token::Kind::end;
       token = lexer.next()) {
    if (token.kind != source::Token::Kind::punctuation) continue;
    const char mark = token.text[0];
    if ((mark == ')' || mark == ']' || mark == '}') && depth != 0) --depth;
    if ((mark == '(' || mark == '[' || mark == '{') && ++depth > max_nesting) {
      return fail(CUHITCH_ERROR_TOO_LARGE, name, " nests brackets deeper than the limit of ",
                  max_nesting, "; split the expression into statements");
    }
  }
  return {};
}

Result<SourceFile> read_text(std::string name, const void* bytes, std::uint64_t size) {
  if (bytes == nullptr && size != 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the source of ", name,
                " is null, but its size is ", size);
  }
  HITCH_LET(text, source::decode_source({static_cast<const char*>(bytes), size}, name));
  HITCH_TRY(check_nesting(text, name));
  return SourceFile{std::move(name), std::move(text)};
}

Result<> read_texts(Request& request, const void* source, std::uint64_t source_size,
                    const cuhitch_compile_settings& settings) {
  HITCH_LET(names, read_list(settings.header_names, settings.header_count, "header_names"));
  if (!names.empty()) {
    HITCH_TRY(require(settings.header_sources, "header_sources"));
    HITCH_TRY(require(settings.header_sizes, "header_sizes"));
  }
  HITCH_TRY(check_sizes(source_size, {settings.header_sizes, names.size()}));

  const bool is_named = settings.name != nullptr && *settings.name != '\0';
  HITCH_LET(main, read_text(is_named ? settings.name : default_name, source, source_size));
  request.source = std::move(main);
  std::set<std::string> seen;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!seen.insert(names[index]).second) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "two headers are named ", names[index]);
    }
    HITCH_LET(header, read_text(names[index], settings.header_sources[index],
                                settings.header_sizes[index]));
    request.headers.push_back(std::move(header));
  }
  return {};
}

Result<Options> read_options(const cuhitch_compile_settings& settings) {
  HITCH_LET(words, read_list(settings.options, settings.option_count, "options"));
  HITCH_LET(folders, read_list(settings.include_dirs, settings.include_dir_count, "include_dirs"));
  HITCH_LET(options, parse_options(words));
  for (std::string& folder : folders) {
    // NVRTC would drop a blank at either end, and take "-" for a switch.
    if (folder == "-" || static_cast<unsigned char>(folder.front()) <= ' ') folder.insert(0, "./");
    if (static_cast<unsigned char>(folder.back()) <= ' ') folder += '/';
  }
  options.include_dirs.insert(options.include_dirs.begin(), folders.begin(), folders.end());
  if (!options.arch && settings.arch != nullptr && *settings.arch != '\0') {
    options.arch = settings.arch;
  }
  return std::move(options);
}

}  // namespace

Result<Request> read_request(const void* source, std::uint64_t source_size,
                             const cuhitch_compile_settings* given) {
  HITCH_LET(settings, given != nullptr
                          ? read_struct(given, "settings")
                          : Result<cuhitch_compile_settings>(cuhitch_compile_settings{}));
  HITCH_TRY(require_known_flags(settings.flags, CUHITCH_COMPILE_NO_CACHE));
  Request request;
  request.may_use_cache = (settings.flags & CUHITCH_COMPILE_NO_CACHE) == 0;
  HITCH_LET(options, read_options(settings));
  request.options = std::move(options);
  HITCH_LET(names, read_list(settings.names, settings.name_count, "names"));
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.find_first_of("\r\n") != std::string::npos) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the name expression '", name,
                  "' must be on one line");
    }
    if (seen.insert(name).second) request.names.push_back(name);
  }
  HITCH_TRY(read_texts(request, source, source_size, settings));
  return request;
}

}  // namespace hitch::compiler
