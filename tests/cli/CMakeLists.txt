# These run the executable as users do, and hold it against PyTorch.
add_library(no_locks MODULE no_locks.cpp)
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  add_test(NAME cli.${name} COMMAND ${PROJECT_SOURCE_DIR}/.env/oracle/bin/python -B -m pytest -q -p no:cacheprovider ${module})
  set_tests_properties(cli.${name} PROPERTIES TIMEOUT 1200
    ENVIRONMENT "STAGECRAFT=$<TARGET_FILE:stagecraft>;NO_LOCKS=$<TARGET_FILE:no_locks>;MPIEXEC=${MPIEXEC_EXECUTABLE};PYTHONPATH=${PROJECT_SOURCE_DIR}/app/python")
endforeach()
# It measures how soon failures are noticed, which needs a core to notice them on.
set_tests_properties(cli.test_processes PROPERTIES RUN_SERIAL ON)
