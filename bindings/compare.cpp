// compare.hpp and neighbors.hpp.
#include "popgeom/compare.hpp"

#include <nanobind/stl/map.h>

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_neighbors(nb::module_& module) {
  nb::enum_<Distance>(module, "Distance")
      .value("cosine", Distance::kCosine)
      .value("euclidean", Distance::kEuclidean);

  Class<NeighborOptions>(module, "NeighborOptions")
      .def(nb::init<>())
      .def_rw("k", &NeighborOptions::k)
      .def_rw("distance", &NeighborOptions::distance)
      .def_rw("center", &NeighborOptions::center);

  Class<Neighbors>(module, "Neighbors").def_prop_ro("rows", [](const Neighbors& lists) {
    return nb::ndarray<nb::numpy, const std::int32_t, nb::ndim<2>>(
        lists.data(),
        {static_cast<std::size_t>(lists.rows()), static_cast<std::size_t>(lists.cols())});
  });

  module.def(
      "nearest_neighbors",
      nb::overload_cast<const Population&, const NeighborOptions&, const Job&>(&nearest_neighbors),
      ReleaseGil());
  module.def(
      "nearest_neighbors",
      nb::overload_cast<const Population&, const Classes&, const NeighborOptions&, const Job&>(
          &nearest_neighbors),
      ReleaseGil());
  module.def("neighbor_purity", &neighbor_purity, ReleaseGil());
}

void bind_compare(nb::module_& module) {
  bind_neighbors(module);

  Class<CompareOptions>(module, "CompareOptions")
      .def(nb::init<>())
      .def_rw("k", &CompareOptions::k)
      .def_rw("distance", &CompareOptions::distance)
      .def_rw("center", &CompareOptions::center)
      .def_rw("folds", &CompareOptions::folds)
      .def_rw("permutations", &CompareOptions::permutations)
      .def_rw("capacity", &CompareOptions::capacity)
      .def_rw("samples_per_class", &CompareOptions::samples_per_class)
      .def_rw("classes_per_draw", &CompareOptions::classes_per_draw)
      .def("set_blocks", set_blocks<CompareOptions>)
      .def_rw("seed", &CompareOptions::seed);

  Class<Compaction>(module, "Compaction")
      .def_ro("mean", &Compaction::mean)
      .def_ro("se", &Compaction::se)
      .def_ro("df", &Compaction::df)
      .def_ro("p", &Compaction::p)
      .def_ro("class_variance", &Compaction::class_variance)
      .def_ro("residual_variance", &Compaction::residual_variance)
      .def_ro("distance_before", &Compaction::distance_before)
      .def_ro("changes", &Compaction::changes);

  Class<Rsa>(module, "Rsa")
      .def_ro("rho", &Rsa::rho)
      .def_ro("p", &Rsa::p)
      .def_ro("permutations", &Rsa::permutations);

  Class<PcaView>(module, "PcaView")
      .def_prop_ro("before", matrix_getter(&PcaView::before))
      .def_prop_ro("after", matrix_getter(&PcaView::after))
      .def_ro("explained_variance_ratio", &PcaView::explained_variance_ratio);

  Class<LocalGlobal>(module, "LocalGlobal")
      .def_ro("r", &LocalGlobal::r)
      .def_ro("p", &LocalGlobal::p)
      .def_ro("global_shift", &LocalGlobal::global_shift)
      .def_ro("global_shift_se", &LocalGlobal::global_shift_se)
      .def_ro("local_change", &LocalGlobal::local_change)
      .def_ro("local_change_se", &LocalGlobal::local_change_se);

  Class<ClassChanges>(module, "ClassChanges")
      .def_ro("size", &ClassChanges::size)
      .def_ro("compaction", &ClassChanges::compaction)
      .def_ro("prototype_shift", &ClassChanges::prototype_shift)
      .def_ro("separation", &ClassChanges::separation)
      .def_ro("separation_change", &ClassChanges::separation_change)
      .def_prop_ro("purity_before", matrix_getter(&ClassChanges::purity_before))
      .def_prop_ro("purity_after", matrix_getter(&ClassChanges::purity_after))
      .def_prop_ro("neighbor_overlap", matrix_getter(&ClassChanges::neighbor_overlap))
      .def_prop_ro("overlap_purity", matrix_getter(&ClassChanges::overlap_purity));

  Class<CapacityChange, Change>(module, "CapacityChange")
      .def_ro("before", &CapacityChange::before)
      .def_ro("after", &CapacityChange::after)
      .def_ro("samples_per_class", &CapacityChange::samples_per_class)
      .def_ro("classes_per_draw", &CapacityChange::classes_per_draw)
      .def_ro("findings", &CapacityChange::findings);

  Class<Comparison>(module, "Comparison")
      .def_ro("options", &Comparison::options)
      .def_ro("before_name", &Comparison::before_name)
      .def_ro("after_name", &Comparison::after_name)
      .def_ro("compaction", &Comparison::compaction)
      .def_ro("purity_before", &Comparison::purity_before)
      .def_ro("purity_after", &Comparison::purity_after)
      .def_ro("purity_change", &Comparison::purity_change)
      .def_ro("purity_change_se", &Comparison::purity_change_se)
      .def_ro("purity_chance", &Comparison::purity_chance)
      .def_ro("purity_ceiling", &Comparison::purity_ceiling)
      .def_ro("neighbor_overlap", &Comparison::neighbor_overlap)
      .def_ro("overlap_purity", &Comparison::overlap_purity)
      .def_ro("mean_shift", &Comparison::mean_shift)
      .def_ro("prototype_spread", &Comparison::prototype_spread)
      .def_ro("prototype_shift", &Comparison::prototype_shift)
      .def_ro("prototype_shift_se", &Comparison::prototype_shift_se)
      .def_ro("separation", &Comparison::separation)
      .def_ro("separation_change", &Comparison::separation_change)
      .def_ro("separation_change_se", &Comparison::separation_change_se)
      .def_prop_ro("prototype_distances_before",
                   matrix_getter(&Comparison::prototype_distances_before))
      .def_prop_ro("prototype_distances_after",
                   matrix_getter(&Comparison::prototype_distances_after))
      .def_prop_ro("distance_change", matrix_getter(&Comparison::distance_change))
      .def_ro("rsa", &Comparison::rsa)
      .def_ro("cka", &Comparison::cka)
      .def_ro("pca", &Comparison::pca)
      .def_ro("local_global", &Comparison::local_global)
      .def_ro("capacity", &Comparison::capacity)
      .def_ro("per_class", &Comparison::per_class)
      .def_ro("absent", &Comparison::absent);

  Class<Stage>(module, "Stage").def(nb::init<std::string, Population, Index>());

  module.def(
      "compare_sequence",
      [](const std::vector<Stage>& stages, const Classes& classes, const CompareOptions& options,
         const Job& job) { return compare_sequence(stages, classes, options, job); },
      ReleaseGil());
}

const Registration kCompare("compare", bind_compare);

}  // namespace
}  // namespace popgeom::bindings
