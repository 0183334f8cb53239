criterion = dependency('criterion')
support = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [criterion, crypto],
  link_whole: static_library('support', 'support.c', dependencies: [criterion, crypto]))

# One program for each folder of src/: its test files, and what they link.
unit_suites = {
  'base': [files('table.c'), base],
  'lanes': [files('lanes_backend.c', 'lanes_hash.c', 'lanes_key_cache.c', 'lanes_sample.c',
                  'lanes_vectors.c', 'lanes_verifier.c'), [lanes, libcrypto]],
  'sim': [files('sim.c'), sim],
}

foreach name, suite : unit_suites
  test(name, executable('test-' + name, suite[0], dependencies: [support, suite[1]]),
       workdir: meson.project_source_root(), timeout: 300)
endforeach
