// The size is settled once, since separability does not depend on the margin.
#include "popgeom/capacity_by_margin.hpp"

#include "capacity/effort.hpp"
#include "inference/joint_run.hpp"
#include "inference/settled.hpp"
#include "popgeom/closed_forms.hpp"
#include "stats/summary.hpp"

namespace popgeom {

CapacityByMargin capacity_by_margin(const Population& population, const Classes& classes,
                                    const MarginOptions& options, const Job& job) {
  require(!options.kappas.empty(), "kappas needs at least one margin");
  // A margin raises the number of support points, and with it the time, about as it lowers
  // capacity.
  double effort = 0;
  for (const double kappa : options.kappas) effort += 1 / point_capacity(kappa);  // Checks it too.
  const double reading = reading_share(population) / 2;
  const Measured data =
      settled({"", population, classes, options.blocks}, options, job.part(reading));
  CapacityByMargin result{data.size};
  result.options = options;
  for (const double kappa : options.kappas) {
    const JointRun run =
        run_joint(data.read.population, classes,
                  {.size = data.size,
                   .seed = options.seed,
                   .precision = options.precision,
                   .errors = data.size.samples_per_class > 1 ? &data.design : nullptr,
                   .kappa = kappa},
                  job.part((1 - reading) / point_capacity(kappa) / effort));
    result.capacity.push_back(run.result.capacity);
    result.capacity_se.push_back(run.se());
    result.capacity_mc_se.push_back(run.result.capacity_mc_se);
  }
  return result;
}

}  // namespace popgeom
