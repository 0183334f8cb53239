// What the four signed forms share, in every format: the prefix, the signature and the chain.
#pragma once

#include "crypto/identity.h"
#include "crypto/lanes/lanes.h"
#include "wire/record.h"

enum { FORM_FORMAT = 1, CHAINED_PREFIX_SIZE = 49, INFO_PREFIX_SIZE = 33 };

// Points into the record.
struct form {
    uint8_t kind, format;
    const struct key *key;
    uint64_t boot, sequence; // zero in a ReceiverInfo
    struct span body;        // all of it: its BLAKE2s is the form's identity
    struct span content;     // between the prefix and the signature
};

bool form_is_signed_kind(uint8_t kind);
// Fails unless the record is of a signed kind and holds a prefix and a signature.
bool form_decode(struct record record, struct form *form);
// The job that verifier_check takes.
struct lanes_signature form_signature(const struct form *form);

// Begins a record up to its key. form_end signs and ends it; the body must fit in MAX_BODY.
size_t form_begin(struct buffer *out, uint8_t kind, const struct key *key);
void form_end(struct buffer *out, size_t start, const struct identity *signer);

// One boot of one signer, as its writer sees it.
struct chain {
    uint64_t boot, sequence;
    uint8_t previous[HASH_SIZE];
};

// With a random boot id.
struct chain chain_new(void);
// As form_begin and form_end, with the chained prefix. chain_end advances the chain.
size_t chain_begin(const struct chain *chain, struct buffer *out, uint8_t kind,
                   const struct key *key);
void chain_end(struct chain *chain, struct buffer *out, size_t start,
               const struct identity *signer);
