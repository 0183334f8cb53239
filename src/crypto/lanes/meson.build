lanes_needs = [base, sodium]

# The files in simd/ are compiled once for each variant, with its flags.
lanes_variants = {'scalar': ['-DVECTOR_SIZE=0'], 'portable': ['-DVECTOR_SIZE=16']}
if host_machine.cpu_family() == 'x86_64'
  lanes_variants += {
    'avx2': ['-DVECTOR_SIZE=32', '-mavx2'],
    'avx512': ['-DVECTOR_SIZE=64', '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl',
               '-mavx512ifma'],
  }
endif

lanes_sanitized = sanitized ? ['-DSANITIZED'] : []
if get_option('b_sanitize') == 'thread' # the kernels write nothing shared, and would take seconds a turn
  lanes_sanitized = ['-fno-sanitize=thread']
endif
if get_option('fuzz') # no branch there depends on the data, so coverage would only slow it down
  lanes_sanitized += '-fno-sanitize=fuzzer-no-link'
endif

lanes_kernels = []
lanes_field_flags = {}
foreach name, flags : lanes_variants
  flags += ['-DVARIANT=' + name] + lanes_sanitized
  sources = files('simd/blake2s_kernel.c', 'simd/sha512_kernel.c')
  if name != 'portable' # two lanes of 32-bit products are no match for one of 64
    sources += files('simd/curve.c')
    lanes_field_flags += {name: flags}
  endif
  lanes_kernels += static_library('lanes-' + name, sources, c_args: flags,
                                  dependencies: lanes_needs)
endforeach

lanes = declare_dependency(
  dependencies: lanes_needs,
  link_with: static_library('lanes', files(
    'backend.c',
    'blake2s.c',
    'hash.c',
    'key_cache.c',
    'sha512.c',
    'strict.c',
    'verifier.c',
  ), link_whole: lanes_kernels, dependencies: lanes_needs))
