// Where most members are wanted, it deals those to leave out, which is what needs balancing.
#include "inference/dealer.hpp"

#include <iterator>

namespace popgeom {

std::vector<Index> Dealer::deal(Index count) {
  const Index members = std::ssize(deck_);
  if (count >= members) return all_indices(members);
  const bool leaving_out = 2 * count > members;
  const Index wanted = leaving_out ? members - count : count;
  std::vector<Index> hand;
  while (std::ssize(hand) < wanted) {
    if (dealt_ == members) {
      // The cards in hand are the deck's last, and count as the first of the new one.
      std::ranges::reverse(deck_);
      dealt_ = std::ssize(hand);
    }
    std::swap(deck_[dealt_], deck_[dealt_ + random_.below(members - dealt_)]);
    hand.push_back(deck_[dealt_++]);
  }
  std::ranges::sort(hand);
  if (!leaving_out) return hand;
  std::vector<Index> rest;
  std::ranges::set_difference(all_indices(members), hand, std::back_inserter(rest));
  return rest;
}

}  // namespace popgeom
