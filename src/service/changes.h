// What can be changed in a running relay. Each change is whole, or leaves everything as it was.
#pragma once

#include "service/service.h"

// Makes the service's first policy, from its settings and the bans on disk.
bool changes_begin(struct service *service, struct error *error);
// Call once the relay has stopped.
void changes_end(struct service *service);

// Reads the command line, the configuration, keys, secret and bans again, and logs the outcome.
// Unless it is NULL, `unapplied` gets the names of the changed settings that need a restart.
bool change_settings(struct service *service, json_t *unapplied, struct error *error);
bool change_ban(struct service *service, const struct target *target, bool banned,
                struct error *error);
void change_to_draining(struct service *service, micros window);
void change_to_ready(struct service *service);
