client_needs = [wire, libuv]
client = declare_dependency(
  dependencies: client_needs,
  link_with: static_library('client', files(
    'backoff.c', 'capture_reader.c', 'checker.c', 'client.c', 'connection.c', 'dial.c', 'lookup.c',
    'loop.c',
  ), dependencies: client_needs))
