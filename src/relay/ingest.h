// From the shard that read a signed record to the shard that owns its signer, which hashes,
// verifies and judges such records in groups.
#pragma once

#include "relay/envelope.h"
#include "relay/hub.h"
#include "relay/identities.h"
#include "relay/receivers.h"

struct envelope_chain {
    struct envelope *first, *last;
};

struct ingest {
    struct envelope_chain outgoing[MAX_SHARDS]; // read in this turn, by owner
    struct envelope_chain waiting;              // ours to judge
    size_t judged;                              // since the last tick
    struct identities identities;
    struct receivers receivers;
    struct verifier *verifier;
    micros keys_swept_at;
};

void ingest_init(struct ingest *ingest, struct capacities capacities);
void ingest_free(struct ingest *ingest);

// Takes over an envelope that holds a signed form, and charges it to this shard's credit.
void ingest_submit(struct shard *shard, struct envelope *envelope, uint64_t signer_hash);
// Mails what was submitted to its owners.
void ingest_post(struct shard *shard);
// Whether this shard may read on: its owners have judged most of what it read.
bool ingest_has_credit(const struct shard *shard);

// Judges and forwards one group. Returns whether another could be judged at once.
bool ingest_judge_group(struct shard *shard);
void ingest_tick(struct shard *shard);
// Forgets the receivers that the policy bans.
void ingest_purge_banned(struct shard *shard);
