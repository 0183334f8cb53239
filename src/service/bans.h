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
void bans_free(struct bans *bans);

// Writes a file's text with the target listed or not, and every other line and comment as it was.
// Returns whether it was listed.
bool bans_edit(const char *text, const struct target *target, bool banned, struct buffer *out);

// These fill empty bans, for the caller to free whatever the result. No file is no bans.
bool bans_parse(struct bans *bans, const char *text, struct error *error);
bool bans_load(struct bans *bans, const char *state, struct error *error);
// Edits the file, unless the result would not load.
bool bans_change(struct bans *bans, const char *state, const struct target *target, bool banned,
                 bool *was_listed, struct error *error);
