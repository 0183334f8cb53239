subdir('lanes')
if with_relay
  subdir('harness')
endif
