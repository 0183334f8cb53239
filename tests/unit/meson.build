criterion = dependency('criterion')
support = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [criterion, crypto],
  link_whole: static_library('support', 'support.c', dependencies: [criterion, crypto]))

lanes_field_tests = []
# "narrow" is the field of 32-bit CPUs.
lanes_narrow = ['-DVECTOR_SIZE=0', '-DVARIANT=narrow', '-U__SIZEOF_INT128__', lanes_sanitized]
foreach name, flags : lanes_field_flags + {'narrow': lanes_narrow}
  lanes_field_tests += declare_dependency(link_whole: static_library(
    'lanes-field-' + name, 'lanes_field.c', c_args: flags, dependencies: [criterion, crypto]))
endforeach

# One program for each folder of src/: its test files, and what they link.
unit_suites = {
  'base': [files('address.c', 'bytes.c', 'file.c', 'log.c', 'options.c', 'table.c', 'text.c'), base],
  'crypto': [files('aead.c', 'identity.c', 'noise.c'), crypto],
  'wire': [files('beast.c', 'capture.c', 'contact.c', 'form.c', 'proxy.c', 'record.c', 'session.c',
                 'uat.c', 'window.c'), wire],
  'feed': [files('client_measure.c', 'feed_batcher.c', 'feed_counter.c', 'feed_roster.c'), feed],
  'lanes': [files('lanes_backend.c', 'lanes_curve.c', 'lanes_hash.c', 'lanes_key_cache.c',
                  'lanes_sample.c', 'lanes_vectors.c', 'lanes_verifier.c'), lanes_field_tests],
  'modes': [files('modes.c'), [modes, wire]],
  'ovx': [files('ovx_link.c', 'ovx_session.c'), ovx],
  'sim': [files('sim.c', 'sim_world.c'), sim],
}
if h3.found()
  unit_suites += {'region': [files('client_area.c', 'region.c'), [client, region]]}
endif

if with_relay
  unit_suites += {
    'mlat': [files('mlat_engine.c', 'mlat_mischief.c', 'mlat_parts.c', 'mlat_tables.c'),
             mlat_trials],
    'relay': [files('relay_sieve.c', 'relay_tables.c'), relay_core],
    'simulation': [files('../simulation/damage.c', '../simulation/deadlines.c', '../simulation/kernel.c',
                         '../simulation/limits.c', '../simulation/logging.c', '../simulation/promise.c',
                         '../simulation/streams.c', '../simulation/world.c'), relay_core],
  }
endif

if with_relay
  unit_suites += {'service': [files('service_bans.c', 'status.c'), service]}
endif

foreach name, suite : unit_suites
  # Optimising Criterion's macros takes longer than the tests do.
  program = executable('test-' + name, suite[0], dependencies: [support, suite[1]],
                       override_options: ['optimization=0'])
  test(name, program, workdir: meson.project_source_root(), timeout: 300)
endforeach
