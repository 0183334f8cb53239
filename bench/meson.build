subdir('lanes')
if with_relay
  subdir('client')
  subdir('harness')
  subdir('mlat')
endif
