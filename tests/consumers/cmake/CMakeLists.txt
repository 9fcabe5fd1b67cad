cmake_minimum_required(VERSION 3.16)
project(parent C)
enable_testing()

find_package(cushim 0.1 REQUIRED)
add_executable(plain plain.c)
target_link_libraries(plain cushim::cushim)

add_executable(dropin dropin.c)
target_link_libraries(dropin cushim::dropin)
add_executable(mocked mocked.c)
target_link_libraries(mocked cushim::mock cushim::dropin)
add_test(NAME whole COMMAND cushim::command mock -- $<TARGET_FILE:plain>)
