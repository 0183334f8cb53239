service_needs = [relay, client, http]
service = declare_dependency(
  dependencies: service_needs,
  link_with: static_library('service', files(
    'door.c', 'machine.c', 'service.c', 'settings.c', 'upstreams.c', 'web.c',
  ), dependencies: service_needs))
