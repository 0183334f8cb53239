executable('bench-lanes', 'main.c', dependencies: [lanes, libcrypto])
