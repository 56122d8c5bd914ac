#include "files.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>

#include "output.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

fs::path path_of(const std::string& text) {
  return std::u8string(text.begin(), text.end());
}

std::error_code errno_code() {
  return {errno != 0 ? errno : EIO, std::generic_category()};
}

// `read` takes (out, capacity), and gives 0 at the end.
template <class Read>
std::string read_up_to(std::size_t limit, const Read& read) {
  std::string bytes;
  std::array<char, 65536> block{};
  while (bytes.size() <= limit) {
    const std::size_t got = read(block.data(), block.size());
    if (got == 0) break;
    bytes.append(block.data(), got);
  }
  return bytes;
}

std::error_code write_in_place(const fs::path& path, std::string_view bytes) {
#ifdef SIGXFSZ
  // So that a limit on file sizes gives an error to report and to clean up after.
  std::signal(SIGXFSZ, SIG_IGN);
#endif
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  return file ? std::error_code() : errno_code();
}

std::error_code replace(fs::path path, std::string_view bytes) {
  constexpr int most_links = 40;
  std::error_code ignored;
  // A link stays a link, even one whose file is yet to be made.
  for (int links = 0; fs::is_symlink(path, ignored); ++links) {
    if (links == most_links) return make_error_code(std::errc::too_many_symbolic_link_levels);
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  const fs::path part = path.parent_path() / (".cuhitch-" + std::to_string(std::random_device()()));
  std::error_code error = write_in_place(part, bytes);
  if (const auto earlier = fs::status(path, ignored); fs::exists(earlier)) {
    fs::permissions(part, earlier.permissions(), ignored);
  }
  if (!error) fs::rename(part, path, error);
  if (error) fs::remove(part, ignored);
  return error;
}

}  // namespace

std::string read_input(const std::string& path, std::size_t limit) {
  std::string bytes;
  bool has_failed = false;
  errno = 0;
  if (path == "-") {
    bytes =
        read_up_to(limit, [](char* out, std::size_t n) { return std::fread(out, 1, n, stdin); });
    has_failed = std::ferror(stdin) != 0;
  } else {
    std::ifstream file(path_of(path), std::ios::binary);
    bytes = read_up_to(limit, [&](char* out, std::size_t n) {
      return static_cast<std::size_t>(file.read(out, static_cast<std::streamsize>(n)).gcount());
    });
    has_failed = !file.is_open() || file.bad();
  }
  if (has_failed) throw std::system_error(errno_code(), "cannot read " + path);
  if (bytes.size() > limit) {
    throw std::runtime_error(path + " is larger than the limit of " + std::to_string(limit >> 20) +
                             " MiB");
  }
  return bytes;
}

void write_output(const std::string& path, std::string_view bytes) {
  if (path == "-") {
    print(bytes);
    return;
  }
  std::error_code error;
  const fs::file_status status = fs::status(path_of(path), error);
  // A device or a pipe, such as /dev/null, must not be replaced by a file.
  const bool is_windows_null =
      fs::path::preferred_separator == '\\' && (path == "NUL" || path == "nul");
  // Nor must a file that is open already, since its holder would not see the new one.
  const bool is_open =
      path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  const bool is_special =
      is_windows_null || is_open || (fs::exists(status) && !fs::is_regular_file(status));
  error = is_special ? write_in_place(path_of(path), bytes) : replace(path_of(path), bytes);
  if (error) throw std::system_error(error, "cannot write " + path);
}

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  return first != "-" && second != "-" && fs::equivalent(path_of(first), path_of(second), ignored);
}

std::string stem(const std::string& path) {
  const std::u8string text = path_of(path).stem().u8string();
  return {text.begin(), text.end()};
}

}  // namespace command
