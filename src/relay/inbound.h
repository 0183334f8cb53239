// Reading: whose turn it is, at what pace, and from bytes to messages.
#pragma once

#include "base/list.h"
#include "relay/ring.h"

struct connection;
struct shard;

struct inbound {
    bool receiving; // the kernel holds a request
    bool has_more;  // the socket is known to hold data
    bool ended;
    struct list *queue; // the one that it waits in, if any
    struct link in_queue;
    micros waiting_since, resume_at;
    _Atomic micros paid_until;
    uint64_t bytes;
    struct link_reader *link; // of a relay link
    struct buffer proxy_header;
};

// A shard's connections that are not being read, by what they wait for.
struct intake {
    struct list ready, ready_links; // credit and a buffer
    struct list newcomers;          // the same, before Welcome: a storm of them delays nobody else
    struct list paused;             // their pace
    struct list owed_answer;        // their handshake
};

// Queues it for its next read.
void inbound_resume(struct connection *connection);
void inbound_received(struct connection *connection, const struct completion *completion);
// Counts bytes against the peer's pace and its address's.
void inbound_charge(struct connection *connection, uint64_t cost);
void inbound_begin_link(struct inbound *in);
// A link's share of a saturated shard follows from the signers that it carries.
void inbound_note_signer(struct connection *connection, uint64_t signer_hash);
void inbound_stop(struct connection *connection);
void inbound_free(struct inbound *in);

// Both do one turn's share, and return whether more is waiting.
bool intake_read_on(struct shard *shard);
bool intake_serve_newcomers(struct shard *shard);
void intake_tick(struct shard *shard);
