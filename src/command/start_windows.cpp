#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>
#include <vector>

#include "start.hpp"

namespace {

std::string to_utf8(std::wstring_view word) {
  // No unit makes more than three bytes.
  std::string bytes(word.size() * 3, '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, word.data(), static_cast<int>(word.size()),
                                   bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

}  // namespace

std::error_code command::become_program(std::span<const std::string> /*words*/,
                                        const std::string& /*library_path*/) {
  return std::make_error_code(std::errc::not_supported);
}

// The arguments of a plain main are in the ANSI code page, which lacks most letters.
int wmain(int count, wchar_t** wide_words) {
  std::vector<std::string> words;
  for (const wchar_t* word : std::span(wide_words, count)) words.push_back(to_utf8(word));

  // In text mode a cubin's line feeds would be expanded, and a Ctrl-Z would end a source.
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);

  const UINT code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  const int status = command::start(words);
  std::fflush(nullptr);
  SetConsoleOutputCP(code_page);
  return status;
}
