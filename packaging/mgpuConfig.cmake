# find_package(mgpu) gives these targets, whose second halves are its components:
#   mgpu::mgpu          the C ABI
#   mgpu::hooks         for code compiled, but not linked, with -fsanitize=thread
#   mgpu::registration  __cudaRegister* and __hipRegister* without a vendor's runtime
#   mgpu::command       the mgpu command

foreach(_mgpu_part IN LISTS ${CMAKE_FIND_PACKAGE_NAME}_FIND_COMPONENTS)
  if(_mgpu_part MATCHES "^(mgpu|hooks|registration|command)$")
    set(${CMAKE_FIND_PACKAGE_NAME}_${_mgpu_part}_FOUND TRUE)
    continue()
  endif()
  set(${CMAKE_FIND_PACKAGE_NAME}_${_mgpu_part}_FOUND FALSE)
  if(${CMAKE_FIND_PACKAGE_NAME}_FIND_REQUIRED_${_mgpu_part})
    set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
    set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE
      "mgpu has no component \"${_mgpu_part}\". It has mgpu, hooks, registration and command.")
    return()
  endif()
endforeach()

if(TARGET mgpu::mgpu)
  return()
endif()

get_filename_component(_mgpu_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(mgpu::mgpu SHARED IMPORTED)
set_target_properties(mgpu::mgpu PROPERTIES
  IMPORTED_LOCATION "${_mgpu_prefix}/lib/libmgpu.so"
  INTERFACE_INCLUDE_DIRECTORIES "${_mgpu_prefix}/include")

foreach(_mgpu_part hooks registration)
  add_library(mgpu::${_mgpu_part} SHARED IMPORTED)
  set_target_properties(mgpu::${_mgpu_part} PROPERTIES
    IMPORTED_LOCATION "${_mgpu_prefix}/lib/libmgpu_${_mgpu_part}.so"
    INTERFACE_LINK_LIBRARIES mgpu::mgpu)
endforeach()

add_executable(mgpu::command IMPORTED)
set_target_properties(mgpu::command PROPERTIES IMPORTED_LOCATION "${_mgpu_prefix}/bin/mgpu")

unset(_mgpu_prefix)
