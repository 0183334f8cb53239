project('tallyho', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'optimization=2',
                          'warning_level=2', 'b_pie=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
                      '-DTALLYHO_VERSION="@0@"'.format(meson.project_version()),
                      '-fstack-protector-strong', '-Wshadow', '-Wvla', '-Wstrict-prototypes',
                      '-Wmissing-prototypes', '-Wno-missing-field-initializers', language: 'c')

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

with_relay = get_option('relay')
sanitized = get_option('b_sanitize') != 'none'

threads = dependency('threads')
libm = cc.find_library('m')
sodium = dependency('libsodium')
libcrypto = dependency('libcrypto', version: '>= 3.0')
libuv = dependency('libuv')
jansson = dependency('jansson')
inih = dependency('inih')

# H3 comes from its prefix, else from the wrap. A build without the relay can do without it.
h3_prefix = get_option('h3_prefix')
h3 = dependency('', required: false)
if not meson.is_cross_build() and import('fs').exists(h3_prefix / 'include/h3/h3api.h')
  h3 = declare_dependency(dependencies: cc.find_library('h3', dirs: h3_prefix / 'lib'),
                          compile_args: ['-isystem', h3_prefix / 'include/h3'])
endif
h3_is_private = h3.found() and h3_prefix != '/usr'
if not h3.found() and with_relay
  cmake = import('cmake')
  h3_options = cmake.subproject_options()
  h3_options.add_cmake_defines({'BUILD_TESTING': false, 'BUILD_BENCHMARKS': false,
                                'BUILD_FUZZERS': false, 'BUILD_FILTERS': false,
                                'BUILD_GENERATORS': false, 'ENABLE_DOCS': false,
                                'CMAKE_POSITION_INDEPENDENT_CODE': true})
  h3_options.set_override_option('werror', 'false')
  h3_options.set_override_option('warning_level', '0')
  h3_options.set_install(false)
  h3 = cmake.subproject('h3', options: h3_options).dependency('h3')
endif

subdir('src')
# $ORIGIN needs /proc, which a package may be installed without.
rpath = h3_is_private ? '$ORIGIN/../lib/tallyho:/usr/lib/tallyho' : ''
tallyho = executable('tallyho', cli_sources, server_sources,
                     dependencies: [cli_needs, server_needs], install: true, install_rpath: rpath)
# For the feeder's service: merely loading the relay's libraries takes 6 MB.
executable('tallyho-client', cli_sources, dependencies: cli_needs, install: true,
           install_rpath: rpath)
subdir('packaging')
subdir('bench')
if with_relay
  executable('tallyho-bench', harness_sources, dependencies: harness_needs)
endif
if get_option('tests')
  subdir('tests')
endif
