modes = declare_dependency(
  dependencies: base,
  link_with: static_library('modes', files('cpr.c', 'frame.c', 'parity.c'), dependencies: base))
