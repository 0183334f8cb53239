#include "relay/dedup.h"

#include "relay/shard.h"

struct kept_mail {
    struct mail mail;
    size_t set;
    uint64_t salt;
    struct buffer observations;
};

void dedup_free(struct dedup *dedup)
{
    for (size_t set = 0; set < MAX_REGION_SETS; set++) {
        buffer_free(&dedup->harvest.kept[set]);
        buffer_free(&dedup->chains[set].observations);
    }
}

static void seal(struct shard *shard, struct dedup_chain *chain)
{
    if (chain->count == 0)
        return;
    const struct identity *signer = &shard->policy->keyring.identities[0];
    if (!key_equal(&chain->signer, &signer->key)) {
        chain->signer = signer->key;
        chain->chain = chain_new();
    }
    struct batch batch = {.wall_ms = (uint64_t)(clock_unix() / MILLISECOND),
                          .count = chain->count,
                          .observations = buffer_span(&chain->observations)};
    struct buffer record = {0};
    batch_encode(&record, RECORD_RELAY_BATCH, &batch, &chain->chain, signer);
    struct envelope *envelope = envelope_copy(buffer_span(&record));
    envelope->arrived_at = shard->now;
    envelope->region_set = chain->salt;
    fanout_broadcast(shard, &envelope, 1);
    counter_add(shard->counters.relay_batches_total, 1);
    buffer_free(&record);
    chain->observations.size = chain->count = 0;
}

void dedup_seal(struct shard *shard)
{
    for (size_t set = 0; set < MAX_REGION_SETS; set++)
        seal(shard, &shard->dedup.chains[set]);
}

static void append(struct shard *shard, struct dedup_chain *chain, struct span observations)
{
    struct batch kept = {.count = UINT32_MAX, .observations = observations};
    for (struct observation observation; batch_next(&kept, &observation); chain->count++) {
        size_t size = OBSERVATION_HEADER_SIZE + observation.data.size;
        if (BATCH_OVERHEAD + chain->observations.size + size > MAX_BODY)
            seal(shard, chain);
        observation_encode(&chain->observations, &observation);
    }
}

static void deliver_kept(struct shard *shard, struct mail *mail)
{
    struct kept_mail *kept = (struct kept_mail *)mail;
    struct dedup_chain *chain = &shard->dedup.chains[kept->set];
    // Mail for a set that has since been given up must not disturb its successor's chain.
    region_sets_refresh(&shard->hub->region_sets, &shard->dedup.view);
    if (kept->salt == shard->dedup.view.salts[kept->set]) {
        if (chain->salt != kept->salt) {
            buffer_free(&chain->observations);
            *chain = (struct dedup_chain){.salt = kept->salt};
        }
        append(shard, chain, buffer_span(&kept->observations));
    }
    buffer_free(&kept->observations);
    free(kept);
}

void dedup_sift(struct shard *shard, const struct batch *batch, uint64_t place)
{
    struct dedup *dedup = &shard->dedup;
    sieve_batch(&shard->hub->sieve, &dedup->view, region_sets_holding(&dedup->view, place), *batch,
                shard->now, &dedup->harvest);
}

void dedup_post(struct shard *shard)
{
    struct sieve_harvest *harvest = &shard->dedup.harvest;
    for_each_set (set, shard->dedup.view.in_use) {
        if (harvest->kept[set].size == 0)
            continue;
        struct kept_mail *kept = memory_new(sizeof *kept);
        *kept = (struct kept_mail){
            {.deliver = deliver_kept}, set, shard->dedup.view.salts[set], harvest->kept[set]};
        harvest->kept[set] = (struct buffer){0};
        shard_post(shard->hub->shards[set % shard->hub->shard_count], &kept->mail);
    }
    counter_set(shard->counters.dedup_messages_total, harvest->kept_count);
    counter_set(shard->counters.dedup_overflows_total, harvest->overflows);
}
