# Replaces `sources` by a few large files that include them, so that the headers and templates they
# share are compiled once. Private names must differ within a batch.
function(popgeom_batch name)
  list(JOIN ARGN "|" folders)
  set(members ${sources})
  list(FILTER members INCLUDE REGEX "/src/(${folders})/[^/]+$")
  if(WIN32)  # The macros of windows.h would reach the other files.
    list(FILTER members EXCLUDE REGEX "/system\\.cpp$")
  endif()
  list(REMOVE_ITEM sources ${members})
  list(TRANSFORM members REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN members "" text)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "@text@" @ONLY)
  set(sources ${sources} ${PROJECT_BINARY_DIR}/${name}.cpp PARENT_SCOPE)
endfunction()

popgeom_batch(estimators linalg solver capacity geometry stats)
popgeom_batch(readouts core data attribution compare readout)
# The linker keeps the first copy of a template, so the least optimised batch comes last.
popgeom_batch(drivers inference analysis)

# The bindings and the tests make one batch each.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# Looking for warnings is slow, and is left to the development build.
set(popgeom_warnings "")

if(NOT MSVC)
  # The drivers hand their arithmetic to the other batches.
  set_source_files_properties(${PROJECT_BINARY_DIR}/drivers.cpp PROPERTIES
    COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC would take each file of a batch for a header, and spend a tenth of its time freeing memory.
  add_compile_options(-Wno-subobject-linkage --param=ggc-min-heapsize=1000000)
endif()
