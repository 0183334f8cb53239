// Who has room: counts for the whole relay and for each address, shared by all shards. Its lock is
// taken only when a connection begins or ends.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/list.h"
#include "base/table.h"
#include "relay/policy.h"

enum { MAX_LINKS = 256, MAX_SUBSCRIBERS_PER_ADDRESS = 4, FEEDERS_PER_ADDRESS = 4 };

// An IPv4 address or an IPv6 /64. Loopback has none.
struct source {
    struct table_entry entry;
    struct address prefix;
    struct link idle;
    size_t sockets, sessions, subscribers;
    _Atomic micros paid_until; // the pace that its connections share
};

struct admission {
    pthread_mutex_t lock;
    struct table sources;
    // With no connection, but kept until their pace has recovered: reconnecting gains nothing.
    struct list idle;
    size_t sessions, subscribers, links;
};

// What one connection holds. All zeros holds nothing.
struct seat {
    struct source *source;
    uint8_t role; // 0 until it has a session
};

void admission_init(struct admission *admission);
void admission_free(struct admission *admission);

// Fails if the address has so many connections that this one does not merit a Goodbye.
bool admission_enter(struct admission *admission, const struct policy *policy,
                     const struct address *address, micros now, struct seat *seat);
// NULL, or which limit leaves no room for a session.
const char *admission_begin_session(struct admission *admission, const struct policy *policy,
                                    uint8_t role, struct seat *seat);
void admission_end_session(struct admission *admission, struct seat *seat);
void admission_leave(struct admission *admission, struct seat *seat);
