// Where a relay listens and the key that it answers to: HOST:PORT=KEY.
#pragma once

#include "base/address.h"
#include "crypto/identity.h"

enum { TALLY_PORT = 10900 };

struct contact {
    struct endpoint endpoint;
    struct key key;
};

struct contact_text {
    char text[sizeof(struct address_text) + sizeof(struct key_text)];
};

// The port may be left out.
bool contact_parse(const char *text, struct contact *contact, struct error *error);
option_parser option_contact; // struct contact
struct contact_text contact_text(const struct contact *contact);
bool contact_equal(const struct contact *a, const struct contact *b);
