// Refusing a job that would not fit, before it starts.
#pragma once

#include <string_view>

namespace popgeom {

// Throws std::invalid_argument, with the estimate and `remedy`, if `bytes` is more than the
// machine, the container or the process's limits allow.
void require_memory(double bytes, std::string_view purpose, std::string_view remedy);

}  // namespace popgeom
