// The relay's listening sockets: systemd's where it passes some, else its own.
#pragma once

#include "base/listen.h"
#include "service/settings.h"

// Tally comes last: whoever finds its port open may use the others.
enum purpose { FOR_BEAST, FOR_METRICS, FOR_STATUS, FOR_ADMIN, FOR_TALLY, FOR_END };

struct sockets {
    struct listeners of[FOR_END];
    struct address_text first[FOR_END]; // where each listens, for the log; empty if it is off
};

// Call sockets_close whatever the result.
bool sockets_open(struct sockets *sockets, const struct settings *settings, struct error *error);
// Closes those that nobody has taken over.
void sockets_close(struct sockets *sockets);

// The flag that sets them, which is also the FileDescriptorName= that gives them.
const char *purpose_name(enum purpose purpose);
bool purpose_has_same_addresses(enum purpose purpose, const struct settings *a,
                                const struct settings *b);
