// Only joint capacity and the test of the labels are taken from the engine: mean-field values and
// errors over trials would cost most of the time, and the spread between animals holds the latter.
#include "popgeom/animals.hpp"

#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include "capacity/joint.hpp"
#include "inference/findings.hpp"
#include "inference/joint_run.hpp"
#include "inference/survey.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace popgeom {
namespace {

// About what the shortest run on one sample of units reaches. More samples give the rest.
constexpr double kRunPrecision = 0.04;
constexpr Index kFewestUnitSamples = 4;
constexpr Index kMostUnitSamples = 16;
// Areas yield very different numbers of units, and an animal lost costs more than a few units.
constexpr double kUnitsFactor = 3;
// Capacity follows the trials of a draw closely, so one recording may cost the others only few.
constexpr double kTrialsFactor = 1.5;
// Capacity needs half. The rest is a margin, so that a size which passes here seldom fails later.
constexpr double kSeparableShare = 2.0 / 3;

// A level, with what the tests need of it.
struct Point : Level {
  double draw_variance = 0;        // Of `times_shuffled`.
  std::vector<double> statistics;  // Standard scores of the true labels, and of each shuffle.
};

// One area of one recording.
struct Member {
  const AnimalRecording* recording;
  const AreaPopulation* population;
  const Design* design;
  std::uint64_t seed;
  std::optional<Shortfall> shortfall;
  Size size;                  // The largest that it allows.
  std::vector<Point> points;  // For each bin, and then overall.

  Index units() const { return population->bins[0].features(); }
  Index trials() const { return recording->classes.smallest(); }
};

template <class Items, class Get>
std::vector<double> values_of(const Items& items, const Get& get) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(),
                         [&](const auto& one) { return std::invoke(get, one); });
  return values;
}

Point mean_of(std::span<const Point> points) {
  Point result{
      {mean(values_of(points, &Level::capacity)), mean(values_of(points, &Level::shuffled)),
       mean(values_of(points, &Level::times_shuffled))},
      mean(values_of(points, &Point::draw_variance)) * ratio(1, std::ssize(points))};
  for (std::size_t k = 0; k < points[0].statistics.size(); ++k) {
    result.statistics.push_back(
        mean(values_of(points, [&](const Point& one) { return one.statistics[k]; })));
  }
  return result;
}

// Sparse counts repeat by chance, so a trial is a copy only if it is one in every area and bin.
Design design_of(const AnimalRecording& recording, const Job& job) {
  std::vector<Index> original(recording.classes.rows());
  for (const AreaPopulation& population : recording.populations) {
    for (const Population& bin : population.bins) {
      recording.classes.require_rows(bin.rows());
      const RowSurvey survey = survey_rows(bin, recording.classes, job);
      std::map<std::pair<Index, Index>, Index> first;
      for (Index row = 0; row < bin.rows(); ++row) {
        original[row] = first.try_emplace({original[row], survey.original[row]}, row).first->second;
      }
    }
  }
  return {recording.classes, recording.blocks, std::move(original)};
}

// Settles the size, and measures each member at it.
class Matching {
 public:
  Matching(std::vector<Member>& members, const AnimalsOptions& options)
      : members_(members), options_(options) {}

  Index units = 0;
  Size size;

  void run(const Job& job) {
    units = options_.units_per_area ? *options_.units_per_area
                                    : least_usual(&Member::units, kUnitsFactor);
    leave_out(Shortfall::kUnits, &Member::units, units);
    const Index asked = options_.samples_per_class.value_or(kAllSamples);
    const Index trials = asked == kAllSamples ? least_usual(&Member::trials, kTrialsFactor) : asked;
    size = size_for(std::vector<Index>(members_[0].recording->classes.count(), trials), units,
                    {.samples_per_class = options_.samples_per_class,
                     .classes_per_draw = options_.classes_per_draw});
    leave_out(Shortfall::kTrials, &Member::trials, size.samples_per_class);
    if (!options_.samples_per_class && !options_.classes_per_draw) step_down_together(job.part(0));
    each(job, [&](Member& one, const Job& part) { measure_bins(one, part); });
  }

 private:
  // The least count that the median of those from it upwards exceeds at most `factor` times. What
  // lies below has no say, so the result is the same without it.
  template <class Count>
  Index least_usual(const Count& count, double factor) const {
    std::vector<Index> counts;
    for (const Member& one : members_) {
      if (!one.shortfall) counts.push_back(std::invoke(count, one));
    }
    std::ranges::sort(counts);
    for (auto least = counts.begin(); least != counts.end();
         least = std::ranges::upper_bound(counts, *least)) {
      if (ratio(least[(counts.end() - least) / 2], 1) <= factor * ratio(*least, 1)) return *least;
    }
    return 1;
  }

  template <class Count>
  void leave_out(Shortfall reason, const Count& count, Index least) {
    for (Member& one : members_) {
      if (!one.shortfall && std::invoke(count, one) < least) one.shortfall = reason;
    }
  }

  template <class Task>
  void each(const Job& job, const Task& task) {
    const Index count = std::ssize(members_);
    const Index rows = size.classes_per_draw * size.samples_per_class;
    for_each_problem(job, count, problem_size(rows, units), [&](Index k) {
      Member& one = members_[k];
      if (one.shortfall) return job.advance(ratio(1, count));
      naming(one.recording->name, [&] { task(one, job.part(ratio(1, count))); });
    });
  }

  // Every bin gets the same samples of units, in which all the area's units take part alike.
  std::vector<CapacityResult> on_unit_samples(const Member& one, Index bin, Index samples,
                                              JointTask task, const Job& job) const {
    Dealer dealer(one.units(), Random(one.seed, "units of a draw"));
    std::vector<CapacityResult> results;
    for (Index k = 0; k < samples; ++k) {
      task.seed = derive_seed(one.seed, "draws", bin * kMostUnitSamples + k);
      const Population sample = one.population->bins[bin].select_features(dealer.deal(units));
      results.push_back(run_joint(sample, one.recording->classes, task, job.part(0)).result);
    }
    return results;
  }

  // By shuffled labels alone, so that the size does not follow the signal.
  void step_down_together(const Job& job) {
    each(job, [&](Member& one, const Job& part) {
      one.size = size;
      for (Index bin = 0; bin < std::ssize(one.population->bins) && !one.shortfall;) {
        const auto probes = on_unit_samples(one, bin, kFewestUnitSamples,
                                            {.size = one.size, .shuffling = one.design}, part);
        if (mean(values_of(probes, &CapacityResult::separable_fraction)) >= kSeparableShare) {
          ++bin;
        } else if (const std::optional<Size> smaller = step_down(one.size)) {
          one.size = *smaller;
        } else {
          one.shortfall = Shortfall::kInseparable;
        }
      }
    });
    const auto rows = [](const Member& one) {
      return one.size.classes_per_draw * one.size.samples_per_class;
    };
    const Index least = least_usual(rows, kTrialsFactor);
    leave_out(Shortfall::kInseparable, rows, least);
    for (const Member& one : members_) {
      if (!one.shortfall && rows(one) == least) size = one.size;
    }
  }

  // A sample of units counts only if both its labellings have a capacity, and most must.
  std::optional<Point> measure_bin(const Member& one, Index bin, const Job& job) const {
    const Index samples =
        std::clamp<Index>(std::llround(square(kRunPrecision / options_.precision)),
                          kFewestUnitSamples, kMostUnitSamples);
    JointTask task{.size = size, .precision = options_.precision * std::sqrt(samples)};
    const auto real = on_unit_samples(one, bin, samples, task, job);
    task.shuffling = one.design;
    const auto shuffled = on_unit_samples(one, bin, samples, task, job);
    std::vector<double> needed, saved;
    for (Index k = 0; k < samples; ++k) {
      if (!real[k].separable || !shuffled[k].separable) continue;
      needed.push_back(real[k].critical_dimension);
      saved.push_back(shuffled[k].critical_dimension - needed.back());
    }
    if (2 * std::ssize(needed) < samples) return std::nullopt;
    const double capacity = ratio(size.classes_per_draw, 1) / mean(needed);
    const double times = 1 + mean(saved) / mean(needed);
    return Point{{capacity, capacity / times, times}, square(standard_error(saved) / mean(needed))};
  }

  void measure_bins(Member& one, const Job& job) const {
    const Index bins = std::ssize(one.population->bins);
    // The areas and bins of a recording share their shuffles, as they share their trials.
    const std::uint64_t seed = derive_seed(options_.seed, one.recording->name);
    std::vector<LabelStatistics> tests(bins);
    std::vector<const LabelStatistics*> all_tests;
    for (Index bin = 0; bin < bins; ++bin) {
      std::optional<Point> point = measure_bin(one, bin, job);
      if (!point) {
        one.shortfall = Shortfall::kInseparable;
        return job.advance(ratio(bins - bin, bins));
      }
      tests[bin] = label_statistics(one.population->bins[bin], one.recording->classes, *one.design,
                                    seed, job.part(ratio(1, bins)));
      all_tests.push_back(&tests[bin]);
      point->statistics = standard_scores(tests[bin].shuffles);
      one.points.push_back(std::move(*point));
    }
    one.points.push_back(mean_of(one.points));
    if (drifting(all_tests)) one.shortfall = Shortfall::kDrift;
  }

  std::vector<Member>& members_;
  const AnimalsOptions& options_;
};

// Replicates of one course, by the name of the recording or animal.
using Courses = std::map<std::string, std::vector<Point>>;

std::vector<Point> at(const Courses& courses, std::size_t place) {
  std::vector<Point> points;
  for (const auto& [name, course] : courses) points.push_back(course[place]);
  return points;
}

std::vector<Point> mean_course(const Courses& courses) {
  std::vector<Point> course(courses.begin()->second.size());
  for (std::size_t k = 0; k < course.size(); ++k) course[k] = mean_of(at(courses, k));
  return course;
}

LevelCourse levels_of(std::span<const Point> points, const std::string& area,
                      const std::string& animal, const std::string& recording = "") {
  return {area, animal, recording, {points.begin(), points.end() - 1}, points.back()};
}

// For each area that has any, its animals' means. It lists them and their recordings in `result`.
std::vector<Courses> by_animal(std::span<const Member> members, std::span<const std::string> areas,
                               AnimalsResult& result) {
  std::vector<Courses> all;
  for (const std::string& area : areas) {
    std::map<std::string, Courses> recordings;
    for (const Member& one : members) {
      if (one.population->area != area) continue;
      const AnimalRecording& from = *one.recording;
      if (one.shortfall) {
        result.left_out.push_back({from.name, area, *one.shortfall, one.units(), one.trials()});
      } else {
        recordings[from.animal][from.name] = one.points;
        result.recordings.push_back(levels_of(one.points, area, from.animal, from.name));
      }
    }
    if (recordings.empty()) continue;
    result.areas.push_back({area});
    Courses& animals = all.emplace_back();
    for (const auto& [animal, own] : recordings) {
      animals[animal] = mean_course(own);
      result.animals.push_back(levels_of(animals[animal], area, animal));
    }
  }
  return all;
}

// Corrected over all of `points`. As in an analysis, the gain must also show in capacity.
std::vector<double> chances_in_these(std::span<const Point> points) {
  std::vector<std::vector<double>> statistics;
  for (const Point& one : points) statistics.push_back(one.statistics);
  std::vector<double> chances =
      values_of(permutation_p(std::move(statistics)), &PermutationP::p_corrected);
  for (std::size_t k = 0; k < points.size(); ++k) {
    const double score = (points[k].times_shuffled - 1) / std::sqrt(points[k].draw_variance);
    chances[k] = std::max(chances[k], std::isnan(score) ? 1 : normal_cdf(-score));
  }
  return chances;
}

Evidence weigh_animals(std::span<const double> differences) {
  const Index count = std::ssize(differences);
  return weigh(mean(differences), standard_error(differences),
               count > 1 ? ratio(count - 1, 1) : kUndefined);
}

// A claim about other animals needs the one about these, so that both tests together keep to the
// allowance of false alarms.
std::vector<Finding> test_across(std::span<const std::vector<Point>> animals,
                                 std::span<AreaLevel* const> levels) {
  std::vector<Finding> findings;
  for (const std::vector<Point>& points : animals) {
    Evidence found =
        weigh_animals(values_of(points, [](const Point& one) { return one.times_shuffled - 1; }));
    found.p = p_of_rise(found);
    findings.push_back({found, Measure::kCapacity, std::ssize(findings)});
  }
  correct(findings);
  for (Finding& one : findings) {
    AreaLevel& level = *levels[one.subject];
    if (!std::isnan(one.p)) one.p_corrected = std::max(one.p_corrected, level.p_in_these);
    one.verdict = verdict_of(1, one.p_corrected);
    level.p_across = one.p_corrected;
    level.times_shuffled_se = one.se;
    level.capacity_se = standard_error(values_of(animals[one.subject], &Level::capacity));
  }
  return findings;
}

std::optional<Index> onset(std::span<const AreaLevel> bins, double AreaLevel::* p) {
  for (Index k = 0; k < std::ssize(bins); ++k) {
    if (verdict_of(1, bins[k].*p) == Verdict::kUp) return k;
  }
  return std::nullopt;
}

void test_against_shuffled(std::span<const Courses> areas, AnimalsResult& result) {
  std::vector<Point> tested;
  for (const Courses& animals : areas) {
    std::ranges::copy(mean_course(animals), std::back_inserter(tested));
  }
  for (const Courses& animals : areas) {
    for (const auto& [name, course] : animals) tested.push_back(course.back());
  }
  const std::vector<double> chances = chances_in_these(tested);
  std::vector<std::vector<Point>> in_bins, overall;
  std::vector<AreaLevel*> bin_levels, overall_levels;
  std::size_t next = 0;
  const auto next_level = [&] {
    ++next;
    return AreaLevel{tested[next - 1], 0, 0, chances[next - 1]};
  };
  for (std::size_t a = 0; a < areas.size(); ++a) {
    AreaCourse& area = result.areas[a];
    area.bins.resize(result.animals[0].bins.size());
    for (std::size_t k = 0; k < area.bins.size(); ++k) {
      bin_levels.push_back(&(area.bins[k] = next_level()));
      in_bins.push_back(at(areas[a], k));
    }
    overall_levels.push_back(&(area.overall = next_level()));
    overall.push_back(at(areas[a], area.bins.size()));
  }
  for (LevelCourse& animal : result.animals) animal.p = chances[next++];
  test_across(in_bins, bin_levels);
  result.findings = test_across(overall, overall_levels);
  for (AreaCourse& area : result.areas) {
    area.onset_in_these = onset(area.bins, &AreaLevel::p_in_these);
    area.onset_across = onset(area.bins, &AreaLevel::p_across);
  }
}

std::vector<Finding> differences_between(std::span<const Courses> areas) {
  std::vector<Finding> findings;
  for (Index later = 1; later < std::ssize(areas); ++later) {
    for (Index k = 0; k < later; ++k) {
      std::vector<double> differences;
      for (const auto& [animal, course] : areas[later]) {
        const auto other = areas[k].find(animal);
        if (other == areas[k].end()) continue;
        differences.push_back(course.back().times_shuffled - other->second.back().times_shuffled);
      }
      if (differences.size() < 2) continue;
      findings.push_back({weigh_animals(differences), Measure::kCapacity, later, k});
    }
  }
  correct(findings);
  return findings;
}

void validate(std::span<const AnimalRecording> recordings, const AnimalsOptions& options) {
  validate(CapacityOptions{options.seed, options.precision});
  require(options.units_per_area.value_or(1) >= 1, "units_per_area must be at least 1");
  require(!recordings.empty(), "there is nothing to analyse: the input is empty");
  std::set<std::string> names;
  for (const AnimalRecording& one : recordings) {
    require(names.insert(one.name).second, "two recordings are named ", one.name);
    require(!one.populations.empty(), one.name, " has no area");
    require(one.classes.count() == recordings[0].classes.count(), one.name, " and ",
            recordings[0].name, " have different classes");
    for (const AreaPopulation& population : one.populations) {
      require(!population.bins.empty() &&
                  population.bins.size() == recordings[0].populations[0].bins.size(),
              "every area of every recording needs the same time bins, unlike ", one.name);
    }
  }
}

}  // namespace

AnimalsResult across_animals(const std::vector<AnimalRecording>& recordings,
                             const std::vector<std::string>& areas, const AnimalsOptions& options,
                             const Job& job) {
  validate(recordings, options);
  std::vector<Design> designs;
  designs.reserve(recordings.size());  // Members point into it.
  std::vector<Member> members;
  for (const AnimalRecording& one : recordings) {
    designs.push_back(naming(one.name, [&] { return design_of(one, job.part(0)); }));
    for (const AreaPopulation& population : one.populations) {
      members.push_back({&one, &population, &designs.back(),
                         derive_seed(derive_seed(options.seed, one.name), population.area)});
    }
  }
  Matching matching(members, options);
  matching.run(job);
  AnimalsResult result{matching.size, matching.units};
  result.options = options;
  const std::vector<Courses> courses = by_animal(members, areas, result);
  test_against_shuffled(courses, result);
  std::ranges::copy(differences_between(courses), std::back_inserter(result.findings));
  return result;
}

}  // namespace popgeom
