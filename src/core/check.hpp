// Errors with a message for the user.
#pragma once

#include <concepts>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "popgeom/matrix.hpp"

namespace popgeom {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Text, or a number to three digits. It only refers to its value, so that each of the hundreds of
// messages costs the compiler one call.
class Phrase {
 public:
  Phrase(std::string_view text) : value_(text) {}
  Phrase(const std::string& text) : value_(std::string_view(text)) {}
  Phrase(const char* text) : value_(std::string_view(text)) {}
  Phrase(std::integral auto count) : value_(static_cast<long long>(count)) {}
  Phrase(double number) : value_(number) {}
  Phrase(char) = delete;  // It would be written as a count.

  static std::string join(std::initializer_list<Phrase> phrases);
  [[noreturn]] static void refuse(std::initializer_list<Phrase> phrases);

 private:
  std::variant<std::string_view, long long, double> value_;
};

template <class... Parts>
std::string sentence(const Parts&... parts) {
  return Phrase::join({parts...});
}

// Bad input is std::invalid_argument, which Python sees as ValueError.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) Phrase::refuse({message...});
}

// Says which representation bad input is in, unless the name is empty.
template <class Action>
auto naming(const std::string& name, const Action& action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    if (name.empty()) throw;
    throw std::invalid_argument(name + ": " + error.what());
  }
}

}  // namespace popgeom
