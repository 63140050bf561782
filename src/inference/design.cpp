// Copies of a row follow their original throughout, so only the distinct rows are looked at.
#include "inference/design.hpp"

#include <map>

#include "core/check.hpp"
#include "core/random.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr double kPlainLevel = 0.001;

// The chance that labels in random order would repeat from one row to the next this often.
double chance_of_repeats(const Classes& classes, std::span<const Index> rows, Index repeats) {
  if (repeats == 0) return 1;
  const Index count = std::ssize(rows);
  std::vector<Index> seen(classes.count());
  Index pairs = 0;
  for (const Index row : rows) pairs += seen[classes.of(row)]++;
  return beta_cdf(ratio(2 * pairs, count * (count - 1)), static_cast<double>(repeats),
                  static_cast<double>(count - repeats));
}

template <class Key>
std::vector<std::vector<Index>> grouped(std::span<const Index> members, const Key& key_of) {
  std::map<decltype(key_of(0)), Index> numbers;
  std::vector<std::vector<Index>> groups;
  for (const Index member : members) {
    const auto [place, fresh] = numbers.try_emplace(key_of(member), std::ssize(groups));
    if (fresh) groups.emplace_back();
    groups[place->second].push_back(member);
  }
  return groups;
}

bool one_class(const Classes& classes, std::span<const Index> rows) {
  return std::ranges::all_of(rows,
                             [&](Index row) { return classes.of(row) == classes.of(rows[0]); });
}

}  // namespace

Design::Design(const Classes& classes, const Blocks& blocks, std::vector<Index> original)
    : original_(std::move(original)), piece_of_(classes.rows()) {
  for (Index row = 0; row < classes.rows(); ++row) {
    if (original_[row] == row) distinct_.push_back(row);
  }
  block_of_ = find_blocks(classes, blocks);
  find_exchanges(classes, block_of_);
  find_clusters(classes, block_of_);
}

std::vector<Index> Design::find_blocks(const Classes& classes, const Blocks& blocks) {
  if (!blocks.of_row.empty()) {
    require(std::ssize(blocks.of_row) == classes.rows(), "blocks has ", blocks.of_row.size(),
            " values for ", classes.rows(), " rows");
    dependence_ = Dependence::kBlocks;
    return blocks.of_row;
  }
  std::vector<Index> stretch_of(classes.rows());
  Index stretches = 0;
  for (Index last = -1; const Index row : distinct_) {
    stretches += classes.of(row) != last ? 1 : 0;
    last = classes.of(row);
    stretch_of[row] = stretches;
  }
  sorted_ = !blocks.independent && stretches == classes.count();
  if (blocks.independent || sorted_ ||
      chance_of_repeats(classes, distinct_, std::ssize(distinct_) - stretches) >= kPlainLevel) {
    return all_indices(classes.rows());
  }
  dependence_ = Dependence::kStretches;
  return stretch_of;
}

// Blocks with one label exchange it among themselves. Any other exchanges its own stretches'
// labels.
void Design::find_exchanges(const Classes& classes, std::span<const Index> block_of) {
  exchanges_.emplace_back();
  for (const auto& rows : grouped(distinct_, [&](Index row) { return block_of[row]; })) {
    ++blocks_;
    auto& exchange = one_class(classes, rows) ? exchanges_.front() : exchanges_.emplace_back();
    for (Index last = -1; const Index row : rows) {
      if (classes.of(row) != last) {
        exchange.push_back(std::ssize(piece_labels_));
        piece_labels_.push_back(last = classes.of(row));
      }
      piece_of_[row] = exchange.back();
    }
  }
}

// A class that lies in one block cannot show how blocks differ, so its rows count singly.
void Design::find_clusters(const Classes& classes, std::span<const Index> block_of) {
  const auto block = [&](Index row) { return block_of[original_[row]]; };
  std::vector<bool> spread(classes.count());
  for (const Index row : distinct_) {
    if (block(row) != block(classes.members(classes.of(row))[0])) spread[classes.of(row)] = true;
  }
  clusters_ = grouped(all_indices(classes.rows()), [&](Index row) {
    return spread[classes.of(row)] ? std::pair(true, block(row)) : std::pair(false, original_[row]);
  });
  strata_ = grouped(all_indices(std::ssize(clusters_)), [&](Index cluster) {
    return one_class(classes, clusters_[cluster]) ? classes.of(clusters_[cluster][0]) : Index{-1};
  });
}

std::vector<Index> Design::shuffled(std::uint64_t seed, Index shuffle) const {
  Random random(seed, "shuffled labels", shuffle);
  std::vector<Index> labels(piece_labels_.size());
  for (const auto& pieces : exchanges_) {
    std::vector<Index> sources = pieces;
    random.shuffle(sources);
    for (std::size_t k = 0; k < pieces.size(); ++k) labels[pieces[k]] = piece_labels_[sources[k]];
  }
  std::vector<Index> result(original_.size());
  for (std::size_t row = 0; row < result.size(); ++row) {
    result[row] = labels[piece_of_[original_[row]]];
  }
  return result;
}

}  // namespace popgeom
