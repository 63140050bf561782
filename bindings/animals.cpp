// animals.hpp.
#include "popgeom/animals.hpp"

#include "bindings.hpp"

namespace popgeom::bindings {
namespace {

void bind_animals(nb::module_& module) {
  Class<AreaPopulation>(module, "AreaPopulation")
      .def(nb::init<std::string, std::vector<Population>>());
  Class<AnimalRecording>(module, "AnimalRecording")
      .def(nb::init<std::string, std::string, Classes, Blocks, std::vector<AreaPopulation>>());
  Class<AnimalsOptions>(module, "AnimalsOptions")
      .def(nb::init<>())
      .def_rw("seed", &AnimalsOptions::seed)
      .def_rw("precision", &AnimalsOptions::precision)
      .def_rw("units_per_area", &AnimalsOptions::units_per_area)
      .def_rw("samples_per_class", &AnimalsOptions::samples_per_class)
      .def_rw("classes_per_draw", &AnimalsOptions::classes_per_draw);
  Class<Level>(module, "Level")
      .def_ro("capacity", &Level::capacity)
      .def_ro("shuffled", &Level::shuffled)
      .def_ro("times_shuffled", &Level::times_shuffled);
  Class<LevelCourse>(module, "LevelCourse")
      .def_ro("area", &LevelCourse::area)
      .def_ro("animal", &LevelCourse::animal)
      .def_ro("recording", &LevelCourse::recording)
      .def_ro("bins", &LevelCourse::bins)
      .def_ro("overall", &LevelCourse::overall)
      .def_ro("p", &LevelCourse::p);
  Class<AreaLevel, Level>(module, "AreaLevel")
      .def_ro("capacity_se", &AreaLevel::capacity_se)
      .def_ro("times_shuffled_se", &AreaLevel::times_shuffled_se)
      .def_ro("p_in_these", &AreaLevel::p_in_these)
      .def_ro("p_across", &AreaLevel::p_across);
  Class<AreaCourse>(module, "AreaCourse")
      .def_ro("area", &AreaCourse::area)
      .def_ro("bins", &AreaCourse::bins)
      .def_ro("overall", &AreaCourse::overall)
      .def_ro("onset_in_these", &AreaCourse::onset_in_these)
      .def_ro("onset_across", &AreaCourse::onset_across);
  nb::enum_<Shortfall>(module, "Shortfall")
      .value("units", Shortfall::kUnits)
      .value("trials", Shortfall::kTrials)
      .value("inseparable", Shortfall::kInseparable)
      .value("drift", Shortfall::kDrift);
  Class<LeftOut>(module, "LeftOut")
      .def_ro("recording", &LeftOut::recording)
      .def_ro("area", &LeftOut::area)
      .def_ro("reason", &LeftOut::reason)
      .def_ro("units", &LeftOut::units)
      .def_ro("trials", &LeftOut::trials);
  Class<AnimalsResult>(module, "AnimalsResult")
      .def_ro("classes_per_draw", &AnimalsResult::classes_per_draw)
      .def_ro("samples_per_class", &AnimalsResult::samples_per_class)
      .def_ro("units_per_area", &AnimalsResult::units_per_area)
      .def_ro("areas", &AnimalsResult::areas)
      .def_ro("animals", &AnimalsResult::animals)
      .def_ro("recordings", &AnimalsResult::recordings)
      .def_ro("left_out", &AnimalsResult::left_out)
      .def_ro("findings", &AnimalsResult::findings)
      .def_ro("options", &AnimalsResult::options);
  module.def("across_animals", &across_animals, ReleaseGil());
}

const Registration kAnimals("animals", bind_animals);

}  // namespace
}  // namespace popgeom::bindings
