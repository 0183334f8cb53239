// OVX2's greetings and key schedule. No I/O.
#pragma once

#include "base/error.h"
#include "crypto/aead.h"

enum { OVX_KEY_SIZE = 32, OVX_NONCE_SIZE = 32, OVX_SALT_SIZE = 64, OVX_GREETING_SIZE = 69 };

enum ovx_role { OVX_CLIENT, OVX_SERVER };

struct ovx_handshake {
    enum ovx_role role;
    uint8_t greeting[OVX_GREETING_SIZE]; // ours
    uint8_t ephemeral[OVX_KEY_SIZE], shared[OVX_KEY_SIZE];
    uint8_t salt[OVX_SALT_SIZE];
};

void ovx_handshake_start(struct ovx_handshake *handshake, enum ovx_role role);
// Judges the start of a greeting, however short, so that foreign traffic is refused at once.
bool ovx_greeting_check(struct span start, struct error *error);
// Takes a whole greeting that passed the check. Sets the salt.
bool ovx_handshake_meet(struct ovx_handshake *handshake, const uint8_t greeting[OVX_GREETING_SIZE],
                        struct error *error);
// scrypt: 32 MiB and about a tenth of a second, so never on an event loop.
void ovx_stretch(struct span password, struct span salt, uint8_t psk[OVX_KEY_SIZE]);
// Wipes the shared secret.
void ovx_handshake_finish(struct ovx_handshake *handshake, const uint8_t psk[OVX_KEY_SIZE],
                          uint8_t sending[AEAD_KEY_SIZE], uint8_t receiving[AEAD_KEY_SIZE]);
