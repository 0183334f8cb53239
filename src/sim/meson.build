sim_needs = [wire, modes]
sim = declare_dependency(
  dependencies: sim_needs,
  link_with: static_library('sim', files('flight.c', 'sky.c', 'station.c', 'transponder.c', 'world.c'),
                            dependencies: sim_needs))
