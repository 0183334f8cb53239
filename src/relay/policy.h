// What the operator allows. Shards only read it; a change is a whole new policy.
#pragma once

#include "wire/contact.h"
#include "wire/session.h"

// Sorted by key_set_sort.
struct key_set {
    struct key *items;
    size_t count;
};

struct network_set {
    struct network *items;
    size_t count;
};

struct contact_set {
    struct contact *items;
    size_t count;
};

struct policy {
    struct keyring keyring; // the first identity signs
    struct key_set accept_relay, accept_mlat, accept_raw;
    struct key_set accept_feeder; // empty for a public relay
    bool raw_for_any;
    struct key_set banned_keys;
    struct network_set banned_networks, proxy_from;
    struct contact_set upstreams, advertised;
    uint64_t max_connections, max_connections_per_address, max_subscribers;
    uint64_t max_feeder_bytes_per_sec; // 0 for no limit
    uint64_t max_backlog_bytes;
};

void key_set_sort(struct key_set *set);
bool key_set_has(const struct key_set *set, const struct key *key);
bool network_set_has(const struct network_set *set, const struct address *address);
bool contact_set_has(const struct contact_set *set, const struct contact *contact);

// Whether both tell feeders the same: their limit, and the other relays.
bool policy_has_same_terms(const struct policy *a, const struct policy *b);

struct peer {
    uint8_t role;
    struct key key;
    struct address address;
    uint16_t port;
};

// NULL, or why the peer is banned.
const char *policy_ban(const struct policy *policy, const struct peer *peer);
// NULL, or why a peer that dialled us may not have its role.
const char *policy_refusal(const struct policy *policy, const struct peer *peer);
bool policy_grants_raw(const struct policy *policy, const struct peer *peer);
// Whether the operator knows this reader, by its key or because it is on this machine.
bool policy_lists(const struct policy *policy, const struct peer *peer);
