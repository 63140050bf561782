// One level of threads at a time: ours.
#pragma once

namespace popgeom {

// Holds BLAS to one thread while any instance lives. The limit is process-wide, hence the count.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
};

}  // namespace popgeom
