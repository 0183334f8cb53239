criterion = dependency('criterion')
unit_includes = include_directories('.')

# One program for each folder of src/: its test files, and what they link.
unit_suites = {
  'sim': [files('sim.c'), sim],
}

foreach name, suite : unit_suites
  test(name, executable('test-' + name, suite[0], include_directories: unit_includes,
                        dependencies: [criterion, suite[1]]),
       workdir: meson.project_source_root(), timeout: 300)
endforeach
