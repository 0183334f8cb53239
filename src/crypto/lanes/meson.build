lanes_needs = [base, sodium]

# The files in simd/ are compiled once for each variant: its sources, and its flags.
lanes_hashes = files('simd/blake2s_kernel.c', 'simd/sha512_kernel.c')
lanes_curve = files('simd/curve.c')
lanes_variants = {
  'scalar': [lanes_hashes + lanes_curve, ['-DVECTOR_SIZE=0']],
  'portable': [lanes_hashes, ['-DVECTOR_SIZE=16']],
}
if host_machine.cpu_family() == 'x86_64'
  lanes_variants += {
    'avx2': [lanes_hashes + lanes_curve, ['-DVECTOR_SIZE=32', '-mavx2']],
    'avx512': [lanes_hashes + lanes_curve,
               ['-DVECTOR_SIZE=64', '-mavx512f', '-mavx512bw', '-mavx512dq',
                '-mavx512vl', '-mavx512ifma']],
  }
endif

lanes_kernels = []
foreach name, variant : lanes_variants
  lanes_kernels += static_library('lanes-' + name, variant[0], dependencies: lanes_needs,
                                  c_args: ['-DVARIANT=' + name, variant[1]])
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
