base_needs = [threads, libm, sodium, inih]
base = declare_dependency(
  include_directories: includes,
  dependencies: base_needs,
  link_with: static_library('base', files(
    'memory.c',
  ), include_directories: includes, dependencies: base_needs))
