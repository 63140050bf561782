// Writes out the phrases of a message.
#include "core/check.hpp"

#include <sstream>

namespace popgeom {

std::string Phrase::join(std::initializer_list<Phrase> phrases) {
  std::ostringstream text;
  text.precision(3);
  for (const Phrase& phrase : phrases) {
    std::visit([&](auto value) { text << value; }, phrase.value_);
  }
  return text.str();
}

void Phrase::refuse(std::initializer_list<Phrase> phrases) {
  throw std::invalid_argument(join(phrases));
}

}  // namespace popgeom
