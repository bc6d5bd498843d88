cmake_minimum_required(VERSION 3.14)
project(scanlock NONE)

find_package(ament_cmake REQUIRED)
find_program(NODE NAMES node nodejs)
if(NOT NODE)
  message(FATAL_ERROR "scanlock needs Node.js 20.19 or later on PATH: https://nodejs.org/en/download")
endif()

option(SCANLOCK_GPU "Install the optional GL and WebGPU back ends" ON)

# npm works in the build folder, so the sources stay clean. The script skips whatever is up to date.
set(script "${CMAKE_CURRENT_SOURCE_DIR}/scripts/ros-package.js")
set(stage "${CMAKE_CURRENT_BINARY_DIR}/stage")
add_custom_target(npm_package ALL COMMAND "${NODE}" "${script}" build "${stage}" "$<BOOL:${SCANLOCK_GPU}>" VERBATIM)
install(CODE "
  execute_process(
    COMMAND \"${NODE}\" \"${script}\" install \"${stage}\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/node_modules/scanlock\"
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR \"Could not install the npm package\")
  endif()")

# A launcher finds the code from its own path without following links, so --symlink-install changes nothing.
function(install_launcher name entry destination)
  file(RELATIVE_PATH to_prefix "/${destination}" "/")
  configure_file(scripts/ros-launcher.sh.in "launchers/${name}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/launchers/${name}" DESTINATION "${destination}")
endfunction()
install_launcher(localizer runtime/ros/localizer.js lib/scanlock)
install_launcher(guard runtime/ros/guard.js lib/scanlock)
install_launcher(tf_filter runtime/ros/tf-filter.js lib/scanlock)
install_launcher(simulator runtime/ros/simulator.js lib/scanlock)
install_launcher(scanlock cli/main.js bin)

install(DIRECTORY config launch maps DESTINATION share/scanlock PATTERN __pycache__ EXCLUDE)

ament_package()
