base_needs = [threads, libm, sodium, inih, jansson]
base = declare_dependency(
  include_directories: includes,
  dependencies: base_needs,
  link_with: static_library('base', files(
    'address.c', 'bytes.c', 'error.c', 'file.c', 'listen.c', 'log.c', 'memory.c', 'options.c', 'table.c',
    'text.c',
  ), include_directories: includes, dependencies: base_needs))

if with_relay
  http_needs = [base, dependency('libmicrohttpd')]
  http = declare_dependency(
    dependencies: http_needs,
    link_with: static_library('http', files('http.c'), dependencies: http_needs))
endif
