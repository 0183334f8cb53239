subdir('lanes')

crypto_needs = [base, libcrypto, lanes]
crypto = declare_dependency(
  dependencies: crypto_needs,
  link_with: static_library('crypto', files('aead.c', 'identity.c', 'noise.c'),
                            dependencies: crypto_needs))
