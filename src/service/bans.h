// The keys and networks that the operator has banned, and their file in the state folder.
#pragma once

#include "relay/policy.h"

// Every new session is held against each network in turn.
enum { MAX_BANNED_KEYS = 100000, MAX_BANNED_NETWORKS = 1000 };

// A signer or a network.
struct target {
    bool is_key;
    struct key key;
    struct network network;
};

bool target_parse(const char *text, struct target *target, struct error *error);
struct address_text target_text(const struct target *target);
bool target_covers(const struct target *target, const struct peer *peer);

// All zeros is none.
struct bans {
    struct key_set keys;
    struct network_set networks;
};

bool bans_have(const struct bans *bans, const struct target *target);
// Does nothing if it is there.
bool bans_add(struct bans *bans, const struct target *target, struct error *error);
// Returns whether it was there.
bool bans_remove(struct bans *bans, const struct target *target);
void bans_free(struct bans *bans);

// Both fill empty bans, for the caller to free whatever the result. No file is no bans.
bool bans_parse(struct bans *bans, const char *text, struct error *error);
bool bans_load(struct bans *bans, const char *state, struct error *error);
void bans_print(const struct bans *bans, struct buffer *out);
bool bans_save(const struct bans *bans, const char *state, struct error *error);
