ovx = declare_dependency(
  dependencies: client,
  link_with: static_library('ovx', files(
    'call.c', 'handshake.c', 'link.c', 'message.c', 'ovx.c', 'secret.c', 'session.c',
  ), dependencies: client))
