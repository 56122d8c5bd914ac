// The one way in which code inside the library fails.
#pragma once

#include <cuhitch/status.h>

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "status/text.hpp"

namespace hitch {

// One pointer wide, so that a Result costs next to nothing when all is well.
class Failure {
 public:
  // The message names the thing, the cause and the next step. The log is a compiler's or linker's.
  Failure(cuhitch_status status, std::string message, std::string log = {});
  Failure(const Failure& other);
  Failure(Failure&&) noexcept = default;
  Failure& operator=(const Failure& other) { return *this = Failure(other); }
  Failure& operator=(Failure&&) noexcept = default;
  ~Failure() = default;

  [[nodiscard]] cuhitch_status status() const { return details_->status; }
  [[nodiscard]] const std::string& message() const { return details_->message; }
  [[nodiscard]] const std::string& log() const { return details_->log; }

 private:
  template <class>
  friend class Result;

  struct Details {
    cuhitch_status status;
    std::string message;
    std::string log;
  };
  struct Delete {
    [[gnu::cold]] void operator()(Details* details) const noexcept;
  };

  Failure() = default;

  std::unique_ptr<Details, Delete> details_;
};

[[gnu::cold]] Failure fail_with_parts(cuhitch_status status, std::initializer_list<TextPart> parts);

// A failure whose message is the strings and integers, one after another.
template <class... Parts>
Failure fail(cuhitch_status status, const Parts&... parts) {
  return fail_with_parts(status, {TextPart(parts)...});
}

// A value or a failure.
template <class T = void>
class [[nodiscard]] Result;

// NOLINTBEGIN(*-explicit-constructor,*-explicit-conversions,bugprone-unchecked-optional-access)
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Failure failure) : failure_(std::move(failure)) {}

  explicit operator bool() const { return failure_.details_ == nullptr; }
  [[nodiscard]] const Failure& failure() const& { return failure_; }
  [[nodiscard]] Failure failure() && { return std::move(failure_); }

 private:
  Failure failure_;
};

template <class T>
class [[nodiscard]] Result {
 public:
  template <class From = T>
    requires std::is_convertible_v<From&&, T>
  Result(From&& value) : value_(std::forward<From>(value)) {}
  Result(Failure failure) : failure_(std::move(failure)) {}

  explicit operator bool() const { return value_.has_value(); }
  [[nodiscard]] const Failure& failure() const& { return failure_; }
  [[nodiscard]] Failure failure() && { return std::move(failure_); }

  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Failure failure_;
};
// NOLINTEND(*-explicit-constructor,*-explicit-conversions,bugprone-unchecked-optional-access)

}  // namespace hitch

// Returns the failure of a Result, if it has one.
#define HITCH_TRY(...)                                               \
  do {                                                               \
    if (auto hitch_tried = (__VA_ARGS__); !hitch_tried) [[unlikely]] \
      return std::move(hitch_tried).failure();                       \
  } while (false)

// The same, and otherwise declares `name` as a reference to the value.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HITCH_LET(name, ...)                   \
  auto name##_result = (__VA_ARGS__);          \
  if (!name##_result) [[unlikely]]             \
    return std::move(name##_result).failure(); \
  [[maybe_unused]] auto& name = *name##_result
// NOLINTEND(bugprone-macro-parentheses)
