# The extension module popgeom._core and its type stub.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${bindings})
set_target_properties(_core nanobind-static PROPERTIES UNITY_BUILD ${POPGEOM_UNITY})
if(NOT MSVC)
  # These only pass arguments on.
  target_compile_options(_core PRIVATE -Og)
  target_compile_options(nanobind-static PRIVATE -Og)
endif()
target_link_libraries(_core PRIVATE popgeom_objects)
target_compile_options(_core PRIVATE ${popgeom_warnings})
target_compile_definitions(_core PRIVATE POPGEOM_VERSION="${PROJECT_VERSION}")
nanobind_add_stub(core_stub MODULE _core OUTPUT _core.pyi
  PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

install(TARGETS _core LIBRARY DESTINATION popgeom COMPONENT python)
install(FILES ${PROJECT_BINARY_DIR}/_core.pyi DESTINATION popgeom COMPONENT python)
