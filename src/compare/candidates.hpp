// For each row, the others that screening cannot rule out of its k nearest.
#pragma once

#include <limits>

#include "compare/quantised.hpp"

namespace popgeom {

struct Candidate {
  float screened;  // The squared distance between the rounded points, the same from either end.
  std::int32_t row;
};

// A row's list holds exactly those offered that are within its limit, which only falls.
class Candidates {
 public:
  Candidates(const Points& points, Index k);

  static Index capacity(Index rows, Index features, Index k);

  // The lists from one row on, with all that a hot loop needs of them in registers.
  struct Inbox {
    // True if the list is now full. There is no branch, since the test is hard to predict.
    bool offer(Index i, Candidate candidate) const {
      lists(i, sizes[i]) = candidate;
      return (sizes[i] += candidate.screened <= limits[i] ? 1 : 0) == lists.cols;
    }

    MatrixView<Candidate> lists;
    Index* sizes;
    const float* limits;
  };
  // Also starts fetching the ends of those lists.
  Inbox inbox(Index first_row, Index count);
  // Prunes a full list, and gives it up if that frees too little.
  void make_room(Index row, const Quantised& quantised);
  // Before any offer: spares the list those beyond the `rank`th of a sample's screened distances.
  void guess(Index row, std::span<const float> sample, Index rank, const Quantised& quantised);
  // After the last offer: prunes the list, or gives it up if the guess proves too low.
  void finish(Index row, const Quantised& quantised);

  // Empty for a row that was given up, whose neighbours must be found some other way.
  std::span<const Candidate> of(Index row) const { return lists_.row(row).first(sizes_[row]); }
  std::span<const float> limits() const { return limits_; }

 private:
  void prune(Index row, const Quantised& quantised);
  void give_up(Index row);

  Index k_;
  Matrix<Candidate> lists_;
  std::vector<Index> sizes_;
  std::vector<float> limits_;
  std::vector<float> guesses_;
};

// The random rows that first limits are guessed from. None where that would cost more than it
// saves.
std::vector<Index> pilot_rows(const Points& points);

// Each pair's product is computed once, in int16, and offered to both its rows.
Candidates screen(const Points& points, Index k, const TileKernel& kernel, const Job& job);

}  // namespace popgeom
