wire = declare_dependency(
  dependencies: crypto,
  link_with: static_library('wire', files(
    'batch.c', 'beast.c', 'capture.c', 'contact.c', 'form.c', 'positions.c', 'receiver_info.c',
    'record.c', 'session.c', 'window.c', 'proxy.c', 'uat.c',
  ), dependencies: crypto))
