#ifndef CUHITCH_CPP_OWNER_HPP
#define CUHITCH_CPP_OWNER_HPP
#include <cuhitch/lifetime.h>
#include <cuhitch/status.h>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
namespace cuhitch {
class Error : public std::runtime_error {
 public:
  Error(cuhitch_status status, const char* message, std::size_t log_size = 0)
      : std::runtime_error(message), status_(status), log_size_(log_size) {}
  [[nodiscard]] cuhitch_status status() const noexcept { return status_; }
  [[nodiscard]] const char* log() const noexcept {
    return what() + std::strlen(what()) - log_size_;
  }
 private:
  cuhitch_status status_;
  std::size_t log_size_;
};
inline void check(cuhitch_status status) {
  if (status == CUHITCH_OK) return;
  throw Error(status, cuhitch_last_error(), std::strlen(cuhitch_last_error_log()));
}
namespace detail {
inline const char* c_text(const std::string& text) {
  if (text.find('\0') == std::string::npos) return text.c_str();
  const std::string message = "a text has a NUL after \"" + text.substr(0, text.find('\0')) + '"';
  throw Error(CUHITCH_ERROR_INVALID_ARGUMENT, message.c_str());
}
template <class Output, class Function, class... Inputs>
Output get(Function function, const Inputs&... inputs) {
  Output output{};
  if constexpr (std::is_class_v<Output>) output.struct_size = sizeof output;
  check(function(inputs..., &output));
  return output;
}
template <class Function, class... Inputs>
std::string get_text(Function function, const Inputs&... inputs) {
  std::uint64_t size = 0;
  check(function(inputs..., nullptr, 0, &size));
  std::string text(size, '\0');
  check(function(inputs..., text.data(), size + 1, &size));
  return text;
}
template <class Self, cuhitch_status (*destroy)(std::uint64_t)>
class Owner {
 public:
  Owner() = default;             // NOLINT(bugprone-crtp-constructor-accessibility)
  Owner(Owner&& other) noexcept  // NOLINT(bugprone-crtp-constructor-accessibility)
      : handle_(other.release()) {}
  Owner& operator=(Owner&& other) noexcept {
    if (this != &other) destroy(std::exchange(handle_, other.release()));
    return *this;
  }
  ~Owner() { destroy(handle_); }
  static Self adopt(std::uint64_t handle) noexcept {
    Self self;
    self.handle_ = handle;
    return self;
  }
  [[nodiscard]] std::uint64_t handle() const noexcept { return handle_; }
  [[nodiscard]] std::uint64_t release() noexcept { return std::exchange(handle_, 0); }
  void drop() noexcept { cuhitch_drop(release()); }
  explicit operator bool() const noexcept { return handle_ != 0; }
 private:
  std::uint64_t handle_ = 0;
};
template <class Self, class Function, class... Inputs>
Self make(Function function, const Inputs&... inputs) {
  return Self::adopt(get<std::uint64_t>(function, inputs...));
}
}  // namespace detail
}  // namespace cuhitch
#endif
