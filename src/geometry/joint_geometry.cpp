// The mean anchors need every draw, so the draws are kept and their anchors rebuilt afterwards.
#include "popgeom/joint_geometry.hpp"

#include <cmath>

#include "capacity/effort.hpp"
#include "capacity/fixed_dichotomy.hpp"
#include "capacity/joint.hpp"
#include "core/memory.hpp"
#include "geometry/alignments.hpp"
#include "geometry/anchors.hpp"
#include "inference/subsets.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

constexpr Index kDrawBatch = 8;
// Subsets of this many numbers differ little, and are costly.
constexpr Index kLargeSubset = 100'000;

// u' pseudoinverse(matrix) u, for a u in the matrix's range.
double inverse_form(const Matrix<double>& matrix, std::span<const double> u, double floor,
                    const Job& job) {
  const auto [factor, order] =
      pivoted_cholesky(job, matrix, std::vector<double>(matrix.rows(), floor), matrix.rows());
  std::vector<double> solved(factor.cols());
  for (Index k = 0; k < factor.cols(); ++k) {
    solved[k] = (u[order[k]] - dot(factor.row(k).first(k), solved)) / factor(k, k);
  }
  return squared_norm(solved);
}

// Of a function of the means of x and y, which has these slopes.
double delta_error(std::vector<double> x, double slope_x, std::span<const double> y,
                   double slope_y) {
  scale(x, slope_x);
  add_scaled(x, slope_y, y);
  return standard_error(x);
}

// Enough that each class takes part twice, within bounds.
Index subsets_needed(const Population& population, const Classes& classes, Size size) {
  const bool large = problem_size(rows_drawn(classes, size), population.features()) > kLargeSubset;
  const Index to_cover = (classes.count() - 1) / size.classes_per_draw + 1;
  return std::clamp<Index>(2 * to_cover, large ? 4 : 16, large ? 16 : 256);
}

// The sums that the measures are made of, over the frames that it is given.
class Gathering {
 public:
  // `features` is the population as it was given. The draws of a subset are `pooled` into one
  // value.
  Gathering(const Population& features, const Classes& classes, const JointGeometryOptions& options,
            bool pooled)
      : features_(features),
        classes_(classes),
        options_(options),
        pooled_(pooled),
        centres_(classes.count()),
        axes_(classes.count()),
        crossed_(classes.count()),
        anchors_kept_(classes.count()) {}

  // `rows` gives the place in the whole data of each row that the frame was made from.
  void add(Frame frame, std::span<const Index> rows, std::span<const double> class_signs,
           std::uint64_t seed, const Job& job) {
    std::vector<double> signs;
    if (!class_signs.empty()) signs = centre_between_sides(frame, class_signs, job);
    if (class_signs.empty() ? plainly_inseparable(frame, seed, job) : signs.empty()) {
      separable_.push_back(0);
      return job.advance(1);
    }
    for (Index& row : frame.rows) row = rows[row];
    std::vector<Index> class_of(frame.classes);
    for (std::size_t i = 0; i < frame.rows.size(); ++i)
      class_of[frame.class_of[i]] = classes_.of(frame.rows[i]);
    JointSampler sampler(frame, seed, job, 0, std::move(signs));
    const AnchorDraws draws = draw_anchors(sampler, frame, options_.draws, job.part(0.8));
    separable_.push_back(ratio(std::ranges::count(draws.separable, 1), options_.draws));
    record(values_, draws.values);
    measure(frame, sampler.cone(), draws, class_of, job.part(0.2));
    keep_anchors(frame, draws, class_of, job);
  }

  JointGeometry result(Index classes_per_draw) const {
    const CapacityResult joint = capacity_from(values_, classes_per_draw, 0, mean(separable_), {});
    if (!joint.separable) return {.options = options_};
    const double b = mean(b_);
    const double c = mean(c_);
    const double radius = b > 0 ? std::sqrt(c / (b - c)) : 0;
    const double slope = b > 0 ? radius / (2 * (b - c)) : 0;
    const double utility = c / joint.critical_dimension;
    const Index width = features_.features();
    return {.capacity = joint.capacity,
            .capacity_mc_se = joint.capacity_mc_se,
            .radius = radius,
            .radius_mc_se = b > 0 ? delta_error(b_, -slope, c_, slope * b / c) : 0,
            .dimension = b * ratio(1, classes_per_draw),
            .dimension_mc_se = standard_error(b_) * ratio(1, classes_per_draw),
            .utility = utility,
            .utility_mc_se = delta_error(c_, 1, values_, -utility) / joint.critical_dimension,
            .center_alignment = centres_.mean_between(),
            .axis_alignment = axes_.mean_between(),
            .center_axis_alignment = crossed_.mean_between(),
            .own_center_axis_alignment = crossed_.mean_within(),
            .center_alignments = centres_.means(),
            .axis_alignments = axes_.means(),
            .center_axis_alignments = crossed_.means(),
            .anchors = Matrix<double>({anchors_.data(), std::ssize(anchor_classes_), width, width}),
            .anchor_classes = anchor_classes_,
            .separable = true,
            .options = options_};
  }

 private:
  void record(std::vector<double>& list, const std::vector<double>& of_draws) const {
    if (pooled_) return list.push_back(mean(of_draws));
    list = of_draws;
  }

  void measure(const Frame& frame, const Cone& cone, const AnchorDraws& draws,
               std::span<const Index> class_of, const Job& job) {
    const Index count = draws.weights.rows();
    std::vector<double> mean_weights(draws.weights.cols());
    for (Index d = 0; d < count; ++d)
      add_scaled(mean_weights, ratio(1, count), draws.weights.row(d));
    const Matrix<double> centres =
        anchors_of(frame, mean_weights, cone.directions(), cone.lengths());
    const Matrix<double> centre_gram = gram(job, centres);
    const double floor = kSquaredResolution * square(max_abs(cone.lengths()));
    centres_.add(absolute_cosines(centres, centres, floor), class_of);

    std::vector<double> b(count), c(count);
    for (Index first = 0; first < count; first += kDrawBatch) {
      std::vector<std::pair<Matrix<double>, Matrix<double>>> cosines(
          std::min(kDrawBatch, count - first));
      job.parallel_for(std::ssize(cosines), [&](Index place) {
        const Index d = first + place;
        Matrix<double> axes =
            anchors_of(frame, draws.weights.row(d), cone.directions(), cone.lengths());
        for (Index k = 0; k < axes.rows(); ++k) {
          add_scaled(axes.row(k), -1, centres.row(k));
          if (squared_norm(axes.row(k)) <= floor) scale(axes.row(k), 0);
        }
        cosines[place] = {absolute_cosines(axes, axes, floor),
                          absolute_cosines(centres, axes, floor)};
        std::vector<double> u(axes.rows());
        gemv(axes, draws.targets.row(d), u);
        Matrix<double> products = gram(job, axes);
        b[d] = inverse_form(products, u, floor, job);
        add_scaled(products.values(), 1, centre_gram.values());
        c[d] = inverse_form(products, u, floor, job);
        job.advance(ratio(1, count));
      });
      for (const auto& [of_axes, crossed] : cosines) {
        axes_.add(of_axes, class_of);
        crossed_.add(crossed, class_of);
      }
    }
    record(b_, b);
    record(c_, c);
  }

  void keep_anchors(const Frame& frame, const AnchorDraws& draws, std::span<const Index> class_of,
                    const Job& job) {
    const auto wanting = [&](Index c) { return anchors_kept_[c] < options_.anchors; };
    if (std::ranges::none_of(class_of, wanting)) return;
    const Matrix<double> points = features_.subset(frame.rows).to_matrix(job);
    for (Index d = 0; d < draws.weights.rows() && std::ranges::any_of(class_of, wanting); ++d) {
      if (draws.separable[d] == 0) continue;
      const Matrix<double> found = anchors_of(frame, draws.weights.row(d), points);
      for (Index k = 0; k < frame.classes; ++k) {
        if (!wanting(class_of[k])) continue;
        anchors_.insert(anchors_.end(), found.row(k).begin(), found.row(k).end());
        anchor_classes_.push_back(class_of[k]);
        ++anchors_kept_[class_of[k]];
      }
    }
  }

  const Population& features_;
  const Classes& classes_;
  const JointGeometryOptions& options_;
  bool pooled_;
  // With S0 the centres, S1 a draw's axes and u = S1 t, b is u' (S1 S1')+ u and c is the same with
  // S0 S0' added to the matrix.
  std::vector<double> values_, b_, c_;
  std::vector<double> separable_;
  AlignmentTable centres_, axes_, crossed_;
  std::vector<double> anchors_;
  std::vector<Index> anchor_classes_;
  std::vector<Index> anchors_kept_;
};

void check(const Population& population, const Classes& classes,
           const JointGeometryOptions& options) {
  classes.require_rows(population.rows());
  require(options.draws >= 10 && options.draws <= 1'000'000,
          "draws must be from 10 to 1000000, not ", options.draws);
  require(options.anchors >= 0 && options.anchors <= options.draws,
          "anchors must be from 0 to the ", options.draws, " draws, not ", options.anchors);
  require(
      options.anchors == 0 || population.has_features(),
      "anchors need the features themselves, and the population holds only their inner products");
  require(!options.dichotomy || !options.classes_per_draw,
          "a dichotomy names the classes of every draw, so classes_per_draw cannot be given too");
  if (options.dichotomy) validate(*options.dichotomy, classes.count());
  const double count = ratio(classes.count(), 1);
  require_memory(16 * ratio(options.draws * population.rows(), 1) + 200 * square(count) +
                     24 * count * ratio(options.anchors * population.features(), 1),
                 "joint geometry", "use fewer draws, anchors or classes");
}

}  // namespace

JointGeometry joint_geometry(const Population& population, const Classes& classes,
                             const JointGeometryOptions& options, const Job& job) {
  check(population, classes, options);
  const TakingPart part = options.dichotomy ? taking_part(*options.dichotomy, classes)
                                            : TakingPart{all_indices(classes.rows())};
  const Classes taking = classes.subset(part.rows);
  const Size size = size_for(class_sizes(taking), population.features(),
                             {.samples_per_class = options.samples_per_class.value_or(kAllSamples),
                              .classes_per_draw = options.classes_per_draw});
  const bool whole = is_whole(taking, size);
  const Index count = whole ? 1 : subsets_needed(population, taking, size);
  Population read = population.subset(part.rows);
  const double reading = reading_share(read);
  // A few rows of very many cost less than the inner products of all.
  if (count * square(ratio(rows_drawn(taking, size), taking.rows())) >= 1)
    read = read.condensed(job.part(reading));
  Gathering gathering(population, classes, options, !whole);
  Subsets subsets(taking, size, options.seed);
  for (Index k = 0; k < count; ++k) {
    auto [rows, own] = subsets.next();
    const Job each = job.part((1 - reading) * ratio(1, count));
    const Population drawn = read.subset(rows);
    const double framing = framing_share(drawn, 1) / 2;  // It takes more draws than capacity.
    Frame frame = make_frame(drawn, own, each.part(framing));
    for (Index& row : rows) row = part.rows[row];
    gathering.add(std::move(frame), rows, part.class_signs,
                  whole ? options.seed : derive_seed(options.seed, "joint geometry", k),
                  each.part(1 - framing));
  }
  return gathering.result(size.classes_per_draw);
}

}  // namespace popgeom
