cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(mgpu 0.1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE mgpu::mgpu)
