client_needs = [wire, libuv, h3]
client = declare_dependency(
  dependencies: client_needs,
  link_with: static_library('client', files(
    'area.c', 'backoff.c', 'capture_reader.c', 'checker.c', 'client.c', 'connection.c', 'dial.c',
    'json.c', 'lookup.c', 'loop.c', 'measure.c', 'progress.c',
    h3.found() ? 'cover.c' : 'cover_without_h3.c',
  ), dependencies: client_needs))
