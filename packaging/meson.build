# Nothing goes into /etc, so installing again never overwrites a configuration.
shared = get_option('datadir') / 'tallyho'
guides = get_option('datadir') / 'doc/tallyho'
units = 'lib/systemd/system'

install_data('feed.conf', install_dir: shared)
install_data('systemd/tallyho-feed.service', install_dir: units)
install_data('systemd/hardening.conf', install_dir: units / 'tallyho-.service.d')
if with_relay
  install_data('haproxy.cfg', 'mlat.conf', 'relay.conf', 'monitoring/alerts.yml',
               'monitoring/dashboard.json', install_dir: shared)
  install_data('systemd/tallyho-mlat.service', 'systemd/tallyho-relay.service',
               'systemd/tallyho-relay.socket', install_dir: units)
  install_data('systemd/sysusers.conf', rename: 'tallyho.conf', install_dir: 'lib/sysusers.d')
endif

install_data('NOTICE', '../LICENSE', install_dir: guides)
install_subdir('../docs', strip_directory: true, install_dir: guides)
foreach program : ['tallyho', 'tallyho-client']
  install_data('completion.bash', rename: program,
               install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach

if meson.can_run_host_binaries() and not sanitized
  custom_target(output: 'tallyho.1', input: ['manual.py', 'tallyho.1.in'], capture: true,
                command: [find_program('python3'), '@INPUT@', tallyho],
                install: true, install_dir: get_option('mandir') / 'man1')
  install_man('tallyho-client.1')
endif

# The loader would not find an H3 outside the system's folders.
if h3_is_private
  install_data(h3_prefix / 'lib/libh3.so.1', install_dir: 'lib/tallyho', install_mode: 'rw-r--r--')
endif
