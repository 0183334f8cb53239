service_needs = [status, ovx, dependency('libsystemd')]
service = declare_dependency(
  dependencies: service_needs,
  link_with: static_library('service', files(
    'admin.c', 'bans.c', 'changes.c', 'door.c', 'machine.c', 'outflow.c', 'requests.c', 'service.c',
    'settings.c', 'sockets.c', 'upstreams.c', 'web.c',
  ), dependencies: service_needs))
