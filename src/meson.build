includes = include_directories('.')

# Each folder is a library that may use only those above it.
subdir('base')
subdir('crypto')
subdir('wire')
if h3.found()
  subdir('region')
endif
subdir('client')
subdir('ovx')
if with_relay
  subdir('relay')
  subdir('status')
  subdir('service')
endif
subdir('sub')
subdir('feed')
subdir('modes')
if with_relay
  subdir('mlat')
endif
subdir('sim')
if with_relay
  subdir('demo')
endif
subdir('cli')
