// A party's Ed25519 key, its X25519 twin, and keys as text and files.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/options.h"

enum { KEY_SIZE = 32, SIGNATURE_SIZE = 64, HASH_SIZE = 32, HINT_SIZE = 8 };

struct key {
    uint8_t bytes[KEY_SIZE];
};

// Padded base64. key_text(&key).text lives until the end of the statement.
struct key_text {
    char text[45];
};

struct identity {
    struct key key;
    uint8_t signing_secret[64];
    uint8_t noise_secret[KEY_SIZE], noise_public[KEY_SIZE];
    uint8_t hint[HINT_SIZE];
};

// Call once, before anything else here.
bool crypto_init(struct error *error);

// BLAKE2s-256 of the parts, one after another.
void hash_parts(uint8_t digest[HASH_SIZE], const struct span *parts, size_t count);

static inline bool key_equal(const struct key *a, const struct key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

struct key_text key_text(const struct key *key);
// Takes base64, padded or not, with any white space in or around it. Checks only the form.
bool key_parse(const char *text, struct key *key, struct error *error);
// The same, and the key must be one that a party can hold.
bool key_parse_public(const char *text, struct key *key, struct error *error);
option_parser option_key; // struct key
// Fails for a key that no party can hold.
bool key_to_noise(const struct key *key, uint8_t noise_public[KEY_SIZE]);
void key_hint(const uint8_t noise_public[KEY_SIZE], uint8_t hint[HINT_SIZE]);

void identity_from_seed(struct identity *identity, const uint8_t seed[KEY_SIZE]);
void identity_generate(struct identity *identity);
bool identity_load(struct identity *identity, const char *path, struct error *error);
// Makes a key and its file. Never replaces a file.
bool identity_create(struct identity *identity, const char *path, struct error *error);
bool identity_load_or_create(struct identity *identity, const char *path, struct error *error);
void identity_wipe(struct identity *identity);
