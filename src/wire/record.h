// Records, and the bodies of the unsigned ones. Decoders fail only on a body that is too short:
// they ignore extra bytes and keep unknown enum values. Encoders append one whole record.
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "wire/contact.h"

enum {
    WIRE_VERSION = 1,
    RECORD_HEADER_SIZE = 3,
    MAX_PLAINTEXT = 65535 - 16,
    MAX_BODY = MAX_PLAINTEXT - RECORD_HEADER_SIZE,
    MAX_CELLS = 64,
};

enum record_kind {
    RECORD_HELLO = 1,
    RECORD_WELCOME,
    RECORD_BATCH,
    RECORD_RECEIVER_INFO,
    RECORD_HEARTBEAT,
    RECORD_REDIRECT,
    RECORD_RELAY_LIST,
    RECORD_RATE_LIMIT,
    RECORD_GOODBYE,
    RECORD_SUBSCRIBE,
    RECORD_RELAY_BATCH,
    RECORD_POSITIONS,
    RECORD_CRITICAL = 0x80, // the bit that ends the session of a reader who does not know the kind
};

enum role { ROLE_FEEDER = 1, ROLE_SUBSCRIBER, ROLE_RELAY, ROLE_MLAT, ROLE_END };
enum stream { STREAM_RAW = 1, STREAM_DEDUP = 2, STREAM_POSITIONS = 4 };

enum goodbye_reason {
    GOODBYE_VERSION = 1,
    GOODBYE_FULL,
    GOODBYE_LEAVING,
    GOODBYE_REFUSED,
    GOODBYE_PROTOCOL,
    GOODBYE_FELL_BEHIND,
    GOODBYE_END,
};

// Both give "other" for an unknown value.
const char *role_name(uint8_t role);
const char *goodbye_reason_name(uint8_t reason);

struct record {
    uint8_t kind;
    struct span body;
};

// Takes the next record. When it fails, `rest` is empty unless a record was cut short.
bool record_next(struct span *rest, struct record *record);

// With its header, which record_next leaves just before the body.
static inline struct span record_whole(struct record record)
{
    return (struct span){record.body.data - RECORD_HEADER_SIZE,
                         record.body.size + RECORD_HEADER_SIZE};
}

// record_begin returns where the record starts, for record_end to fill in its length.
size_t record_begin(struct buffer *out, uint8_t kind);
void record_end(struct buffer *out, size_t start);

struct hello {
    uint16_t lowest, highest;
    uint8_t role;
};

struct rate_limit {
    uint32_t bytes_per_s, burst; // all ones for no limit
};

struct goodbye {
    uint8_t reason;
    uint32_t wait_s; // decoded as at most a day
};

struct subscribe {
    uint8_t streams;
    uint16_t count;
    uint64_t cells[MAX_CELLS];
};

// The relays of a Redirect or a RelayList, still encoded.
struct hints {
    uint8_t count;
    struct span rest;
};

struct redirect {
    uint32_t wait_s; // decoded as at most a day
    struct hints hints;
};

// Takes the next relay, passing over those whose address is not HOST:PORT.
bool hints_next(struct hints *hints, struct contact *contact);

bool hello_decode(struct span body, struct hello *hello);
bool welcome_decode(struct span body, uint16_t *version);
bool redirect_decode(struct span body, struct redirect *redirect);
bool relay_list_decode(struct span body, struct hints *hints);
bool rate_limit_decode(struct span body, struct rate_limit *limit);
bool goodbye_decode(struct span body, struct goodbye *goodbye);
// Also fails for more than MAX_CELLS.
bool subscribe_decode(struct span body, struct subscribe *subscribe);

void hello_encode(struct buffer *out, struct hello hello);
void welcome_encode(struct buffer *out, uint16_t version);
void heartbeat_encode(struct buffer *out);
// These two name at most the first MAX_HINTS relays, which always fit in a message.
enum { MAX_HINTS = 200 };
void redirect_encode(struct buffer *out, uint32_t wait_s, const struct contact *relays,
                     size_t count);
void relay_list_encode(struct buffer *out, const struct contact *relays, size_t count);
void rate_limit_encode(struct buffer *out, struct rate_limit limit);
void goodbye_encode(struct buffer *out, struct goodbye goodbye);
void subscribe_encode(struct buffer *out, const struct subscribe *subscribe);
