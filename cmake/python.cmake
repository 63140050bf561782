# The extension module popgeom._core and its type stub.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${bindings})
# Like the bindings, nanobind itself only passes arguments on.
nanobind_opt_size(nanobind-static)
target_link_libraries(_core PRIVATE popgeom_objects)
target_compile_options(_core PRIVATE ${popgeom_warnings})
target_compile_definitions(_core PRIVATE POPGEOM_VERSION="${PROJECT_VERSION}")
nanobind_add_stub(core_stub MODULE _core OUTPUT _core.pyi
  PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

install(TARGETS _core LIBRARY DESTINATION popgeom COMPONENT python)
install(FILES ${PROJECT_BINARY_DIR}/_core.pyi DESTINATION popgeom COMPONENT python)
