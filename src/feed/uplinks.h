// A feeder's sessions, one for each slot of its roster, and the ReceiverInfo that opens each.
#pragma once

#include "client/client.h"
#include "feed/bucket.h"
#include "feed/cache.h"
#include "wire/receiver_info.h"

struct uplink {
    struct uplinks *uplinks;
    struct slot *slot;
    unsigned turn;         // of the slot, when the client was made
    struct client *client; // NULL while the slot is empty
    struct bucket allowance;
    bool limited;   // by a RateLimit
    bool described; // it has the current ReceiverInfo
    // Since the last report:
    uint64_t sent, sent_bytes, over_limit, stuck, missed;
};

struct uplinks {
    uv_loop_t *loop;
    const struct identity *identity;
    struct roster *roster;
    struct cache *cache;
    struct uplink links[ROSTER_MAX_SLOTS];
    struct receiver_info info; // its date and its relays are filled in when it is signed
    struct buffer signed_info;
    micros info_expires;
};

// All but `info` must outlive the uplinks.
void uplinks_init(struct uplinks *uplinks, uv_loop_t *loop, const struct identity *identity,
                  struct roster *roster, struct cache *cache, const struct receiver_info *info);
void uplinks_free(struct uplinks *uplinks);
// About once a second.
void uplinks_tick(struct uplinks *uplinks, micros now);
void uplinks_set_clock(struct uplinks *uplinks, uint8_t clock);
// To each relay that can take it now. Nothing is kept for the others.
void uplinks_send(struct uplinks *uplinks, struct span batch, micros now);
// Appends what each relay was sent since the last call.
void uplinks_report(struct uplinks *uplinks, struct buffer *out);
