# Compiles the sources in a few large batches, which share their headers and templates. Private names
# must differ within a batch.
function(popgeom_batch name)
  foreach(folder ${ARGN})
    set(members ${sources})
    list(FILTER members INCLUDE REGEX "/src/${folder}/[^/]+$")
    set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
popgeom_batch(numerics core linalg data solver)
popgeom_batch(estimators capacity geometry attribution stats)
popgeom_batch(readouts compare readout)
popgeom_batch(inference inference analysis)

# One file's private names would seem to be shadowed in the next.
list(REMOVE_ITEM popgeom_warnings -Wshadow)
# GCC would take each file of a batch for a header, and spend a tenth of its time freeing memory.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-subobject-linkage --param=ggc-min-heapsize=1000000)
endif()
