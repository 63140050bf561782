// The plane is that of the two leading discriminants, with a ridge so that few rows suffice.
#include "geometry/picture.hpp"

#include <array>
#include <complex>
#include <iterator>
#include <numbers>

#include "geometry/anchors.hpp"
#include "geometry/coordinates.hpp"
#include "inference/subsets.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kClassesShown = 4;
constexpr std::size_t kMostFitted = 40;  // Rows of each class.
constexpr std::size_t kMostDrawn = 25;
constexpr Index kAnchorsOfClass = 8;
constexpr Index kMostSubsets = 8;
constexpr int kPowerSteps = 20;

struct Split {
  std::vector<Index> fitted;
  std::vector<Index> drawn;
};

// Rows that are alike by design, as in one block, stay on one side.
Split split_rows(const Classes& classes, const Design& design, std::uint64_t seed) {
  std::vector<Split> of_class(classes.count());
  Random random(seed, "rows of a picture");
  for (std::vector<Index> stratum : design.strata()) {
    random.shuffle(stratum);
    for (std::size_t k = 0; k < stratum.size(); ++k) {
      for (const Index row : design.clusters()[stratum[k]]) {
        Split& own = of_class[classes.of(row)];
        (k % 2 == 0 ? own.fitted : own.drawn).push_back(row);
      }
    }
  }
  std::erase_if(of_class, [](const Split& one) { return one.fitted.empty() || one.drawn.empty(); });
  const Index eligible = std::ssize(of_class);
  Split split;
  if (eligible < 2) return split;
  const auto take = [&](std::vector<Index>& from, std::size_t most, std::vector<Index>& to) {
    random.shuffle(from);
    std::ranges::copy(std::span(from).first(std::min(most, from.size())), std::back_inserter(to));
  };
  for (const Index c :
       Random(seed, "classes of a picture").sample(eligible, std::min(eligible, kClassesShown))) {
    take(of_class[c].fitted, kMostFitted, split.fitted);
    take(of_class[c].drawn, kMostDrawn, split.drawn);
  }
  return split;
}

// Turns or mirrors the plane so that the classes lie in order round a circle, as nearly as they
// can.
void orient(Matrix<double>& plane, const Matrix<double>& centres) {
  Matrix<double> places(centres.rows(), 2);
  gemm(centres, transposed(plane), places);
  std::array<std::complex<double>, 2> fits;
  for (Index c = 0; c < places.rows(); ++c) {
    const auto goal = std::polar(1.0, std::numbers::pi * (1 - ratio(2 * c, places.rows())));
    fits[0] += goal * std::complex(places(c, 0), -places(c, 1));
    fits[1] += goal * std::complex(places(c, 0), places(c, 1));
  }
  const bool mirrored = std::abs(fits[1]) > (1 + 1e-9) * std::abs(fits[0]);
  const auto turn = std::polar(1.0, std::arg(mirrored ? fits[1] : fits[0]));
  for (Index j = 0; j < plane.cols(); ++j) {
    const auto turned = turn * std::complex(plane(0, j), mirrored ? -plane(1, j) : plane(1, j));
    plane(0, j) = turned.real();
    plane(1, j) = turned.imag();
  }
}

// Two orthonormal rows. The second is zero where the points lie on a line.
Matrix<double> best_plane(Matrix<double> points, const Classes& classes, const Job& job) {
  const Index count = classes.count();
  const Index rank = points.cols();
  const double total = normalise(points.values());
  Matrix<double> centres(count, rank, 0.0);
  for (Index i = 0; i < points.rows(); ++i) {
    add_scaled(centres.row(classes.of(i)), ratio(1, classes.size(classes.of(i))), points.row(i));
  }
  for (Index i = 0; i < points.rows(); ++i)
    add_scaled(points.row(i), -1, centres.row(classes.of(i)));
  subtract_mean(centres, std::vector<double>(count, ratio(1, count)), job);
  const Matrix<double> within = gram(job, transposed(points));
  Matrix<double> factor = within;
  const double ridge =
      (squared_norm(points.values()) + 1e-6) * ratio(1, std::min(rank, points.rows()));
  for (Index j = 0; j < rank; ++j) factor(j, j) += ridge;
  Matrix<double> plane(2, rank, 0.0);
  if (total == 0 || !cholesky(job, factor)) return plane;

  Matrix<double> readouts = centres;
  divide_right(readouts, transposed(factor));
  Matrix<double> mixtures = gram(job, readouts);
  divide_right(readouts, factor);
  const std::vector<double> strengths = symmetric_eigen(mixtures);
  for (const Index k : {0, 1})
    gemv(transposed(readouts), mixtures.row(count - 1 - k), plane.row(k));
  normalise(plane.row(0));
  const auto second = plane.row(1);
  const auto keep_across = [&] {
    const double before = squared_norm(second);
    add_scaled(second, -dot(second, plane.row(0)), plane.row(0));
    if (square(normalise(second)) <= kSquaredResolution * before) scale(second, 0);
  };
  // Centres on a line, as two are, leave the second axis to the classes' widest spread.
  if (strengths[count - 2] <= 1e-9 * strengths[count - 1]) {
    std::ranges::fill(second, 1.0);
    for (int step = 0; step < kPowerSteps; ++step) {
      keep_across();
      gemv(within, std::vector(second.begin(), second.end()), second);
    }
  }
  keep_across();
  orient(plane, centres);
  return plane;
}

void add_anchors(const Population& drawn, const Classes& classes, Size size, std::uint64_t seed,
                 Picture& picture, const Job& job) {
  size.classes_per_draw = std::min(size.classes_per_draw, classes.count());
  Subsets subsets(classes, size, seed);
  std::vector<double> places;
  const Index wanted = kAnchorsOfClass * classes.count();
  for (Index k = 0; k < kMostSubsets && std::ssize(picture.anchor_classes) < wanted; ++k) {
    const auto [rows, own] = subsets.next();
    Frame frame = make_frame(drawn.subset(rows), own, job);
    if (frame.rank() == 0) continue;
    Matrix<double> points(std::ssize(frame.rows), 2);
    for (Index i = 0; i < points.rows(); ++i) {
      std::ranges::copy(picture.points.row(rows[frame.rows[i]]), points.row(i).begin());
    }
    JointSampler sampler(frame, derive_seed(seed, "anchors of a picture", k), job);
    const AnchorDraws draws = draw_anchors(sampler, frame, kAnchorsOfClass, job);
    for (Index d = 0; d < kAnchorsOfClass; ++d) {
      if (draws.separable[d] == 0) continue;
      const Matrix<double> anchors = anchors_of(frame, draws.weights.row(d), points);
      std::ranges::copy(anchors.values(), std::back_inserter(places));
      for (Index c = 0; c < own.count(); ++c) {
        picture.anchor_classes.push_back(picture.point_classes[rows[own.members(c)[0]]]);
      }
    }
  }
  picture.anchors = Matrix<double>({places.data(), std::ssize(picture.anchor_classes), 2, 2});
}

}  // namespace

std::optional<Picture> picture_of(const Population& population, const Classes& classes,
                                  const Design& design, Size size, std::uint64_t seed,
                                  const Job& job) {
  const auto [fitted, drawn] = split_rows(classes, design, seed);
  if (drawn.empty()) return std::nullopt;
  std::vector<Index> rows = fitted;
  rows.insert(rows.end(), drawn.begin(), drawn.end());
  const Matrix<double> points = centred_coordinates(population.subset(rows), job.part(0));
  if (points.cols() == 0) return std::nullopt;
  const Matrix<double> plane = best_plane(
      Matrix<double>(points.view().row_range(0, std::ssize(fitted))), classes.subset(fitted), job);

  const Index count = std::ssize(drawn);
  Picture picture{Matrix<double>(count, 2)};
  gemm(points.view().row_range(std::ssize(fitted), count), transposed(plane), picture.points);
  subtract_mean(picture.points, std::vector<double>(count, ratio(1, count)), job);
  if (normalise(picture.points.values()) == 0) return std::nullopt;
  scale(picture.points.values(), std::sqrt(ratio(count, 1)));
  for (const Index row : drawn) picture.point_classes.push_back(classes.of(row));
  try {
    add_anchors(population.subset(drawn), classes.subset(drawn), size, seed, picture, job.part(0));
  } catch (const std::runtime_error&) {
    // A solver that fails on these few rows must not cost the analysis, or the clouds.
    picture.anchor_classes.clear();
  }
  return picture;
}

}  // namespace popgeom
