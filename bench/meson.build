subdir('lanes')
if with_relay
  subdir('harness')
  subdir('mlat')
endif
