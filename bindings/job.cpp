// job.hpp, with Ctrl-C, and the BLAS that jobs run on: SciPy's, so pip users need no system
// package.
#include <map>
#include <string_view>

#include "bindings.hpp"
#include "core/system.hpp"
#include "linalg/blas_provider.hpp"

namespace popgeom {
namespace {

namespace nb = nanobind;

// Filled under the GIL before the first job, so that worker threads need no Python.
std::map<std::string, void*, std::less<>> scipy_routines;

// NumPy and SciPy each bring an OpenBLAS, which maps 40 MB for every CPU as it loads, and hangs or
// ends the process if ulimit refuses. Jobs never use those threads.
void make_room_to_load_blas() {
  if (!is_short_of_address_room()) return;
  constexpr double kBytesToLoadOne = 100e6;
  const auto loaded = nb::cast<nb::dict>(nb::module_::import_("sys").attr("modules"));
  const int missing =
      (loaded.contains("numpy") ? 0 : 1) + (loaded.contains("scipy.linalg") ? 0 : 1);
  if (missing == 0) return;
  require_address_room(kBytesToLoadOne * missing, "loading BLAS");
  nb::module_::import_("os").attr("environ")["OPENBLAS_NUM_THREADS"] = "1";
}

void load_scipy_routines() {
  if (!scipy_routines.empty()) return;
  make_room_to_load_blas();
  decltype(scipy_routines) found;
  for (const char* module : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    const auto exported = nb::cast<nb::dict>(nb::module_::import_(module).attr("__pyx_capi__"));
    for (const auto& [name, value] : exported) {
      const auto capsule = nb::borrow<nb::capsule>(value);
      const auto routine = nb::cast<std::string>(name);
      // A capsule's name is the routine's C signature.
      if (routine == "dgemm" &&
          !std::string_view(capsule.name()).starts_with("void (char *, char *, int *,")) {
        throw std::runtime_error("popgeom needs a SciPy whose BLAS takes 32-bit integers");
      }
      found[routine] = capsule.data();
    }
  }
  if (scipy_routines.empty()) scipy_routines = std::move(found);
}

}  // namespace

void* blas_routine(const char* name) { return scipy_routines.at(name); }

void bindings::bind_job(nb::module_& module) {
  module.def("available_cpus", &available_cpus);
  module.def("is_short_of_address_room", &is_short_of_address_room);
  module.def("load_blas", &load_scipy_routines);
  Class<Job>(module, "Job")
      .def("__init__",
           [](Job* job, int threads, const nb::callable& progress) {
             load_scipy_routines();
             new (job) Job(threads, [progress](double done) {
               const nb::gil_scoped_acquire gil;
               if (PyErr_CheckSignals() != 0) throw nb::python_error();
               progress(done);
             });
           })
      .def_prop_ro("threads", &Job::threads)
      .def("part", &Job::part)
      .def("close", &Job::close)
      .def("advance", &Job::advance);
}

}  // namespace popgeom
