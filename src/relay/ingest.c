#include "relay/ingest.h"

#include "relay/pace.h"
#include "relay/shard.h"
#include "relay/verdict.h"
#include "wire/receiver_info.h"

enum { GROUP_SIZE = 256, CREDIT_BYTES = 8 << 20 };

struct chain_mail {
    struct mail mail;
    struct envelope_chain chain;
};

struct group {
    size_t count;
    struct envelope *envelopes[GROUP_SIZE];
    struct form forms[GROUP_SIZE];
    uint8_t identities[GROUP_SIZE][HASH_SIZE];
    struct fingerprint fingerprints[GROUP_SIZE];
    const struct lanes_signature *checks[GROUP_SIZE]; // NULL for a duplicate
    struct lanes_signature signatures[GROUP_SIZE];
};

static void chain_append(struct envelope_chain *chain, struct envelope_chain more)
{
    *(chain->first ? &chain->last->next : &chain->first) = more.first;
    chain->last = more.last;
}

static struct envelope *chain_pop(struct envelope_chain *chain)
{
    struct envelope *first = chain->first;
    if (first)
        chain->first = first->next;
    return first;
}

void ingest_init(struct ingest *ingest, struct capacities capacities)
{
    identities_init(&ingest->identities, capacities.identities);
    receivers_init(&ingest->receivers, capacities.receiver_bytes);
    ingest->verifier = verifier_new(capacities.verifier_keys);
}

void ingest_free(struct ingest *ingest)
{
    for (struct envelope *envelope; (envelope = chain_pop(&ingest->waiting));)
        envelope_release(envelope);
    verifier_free(ingest->verifier);
    receivers_free(&ingest->receivers);
    identities_free(&ingest->identities);
}

static size_t credit_cost(const struct envelope *envelope)
{
    return MAX(envelope->size, COST_OF_SIGNED_RECORD);
}

void ingest_submit(struct shard *shard, struct envelope *envelope, uint64_t signer_hash)
{
    atomic_fetch_add_explicit(&shard->unjudged_bytes, credit_cost(envelope), memory_order_relaxed);
    chain_append(&shard->ingest.outgoing[hub_owner(shard->hub, signer_hash)->index],
                 (struct envelope_chain){envelope, envelope});
}

bool ingest_has_credit(const struct shard *shard)
{
    return shard->unjudged_bytes < CREDIT_BYTES;
}

static void deliver_chain(struct shard *shard, struct mail *mail)
{
    chain_append(&shard->ingest.waiting, ((struct chain_mail *)mail)->chain);
    free(mail);
}

void ingest_post(struct shard *shard)
{
    for (size_t owner = 0; owner < shard->hub->shard_count; owner++) {
        struct envelope_chain *chain = &shard->ingest.outgoing[owner];
        if (!chain->first)
            continue;
        struct chain_mail *mail = memory_new(sizeof *mail);
        *mail = (struct chain_mail){{.deliver = deliver_chain}, *chain};
        *chain = (struct envelope_chain){0};
        shard_post(shard->hub->shards[owner], &mail->mail);
    }
}

static void gather(struct shard *shard, struct group *group)
{
    struct envelope *envelope;
    group->count = 0;
    while (group->count < GROUP_SIZE && (envelope = chain_pop(&shard->ingest.waiting))) {
        atomic_fetch_sub_explicit(&hub_holder(shard->hub, envelope->source)->unjudged_bytes,
                                  credit_cost(envelope), memory_order_relaxed);
        group->forms[group->count] = envelope_form(envelope);
        group->envelopes[group->count++] = envelope;
    }
}

static void identify(const struct identities *identities, struct group *group)
{
    struct lanes_hash jobs[GROUP_SIZE];
    for (size_t i = 0; i < group->count; i++) {
        struct span body = group->forms[i].body;
        jobs[i] = (struct lanes_hash){body.data, body.size, group->identities[i]};
    }
    lanes_blake2s(jobs, group->count);
    for (size_t i = 0; i < group->count; i++)
        group->fingerprints[i] =
            identities_fingerprint(identities, group->forms[i].kind, group->identities[i]);
}

// A feeder that is back after a ban or an eviction sends the description that it sent before. From
// a link that stays a duplicate, or it could go round a ring for ever.
static bool restores_description(const struct ingest *ingest, const struct envelope *envelope,
                                 const struct form *form)
{
    struct receiver_info info;
    if (form->kind != RECORD_RECEIVER_INFO || !envelope->first_hand ||
        !receiver_info_decode(form, &info))
        return false;
    const struct receiver *receiver = table_find(&ingest->receivers.by_key, form->key);
    return !receiver || !receiver->description.size;
}

static bool is_duplicate(const struct ingest *ingest, const struct group *group, size_t i)
{
    return identities_has(&ingest->identities, group->fingerprints[i]) &&
           !restores_description(ingest, group->envelopes[i], &group->forms[i]);
}

static void verify_unseen(struct ingest *ingest, struct group *group)
{
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        group->checks[i] = NULL;
        if (!is_duplicate(ingest, group, i)) {
            group->signatures[count] = form_signature(&group->forms[i]);
            group->checks[i] = &group->signatures[count++];
        }
    }
    verifier_check(ingest->verifier, group->signatures, count);
}

static void prefetch_receivers(const struct receivers *receivers, const struct group *group)
{
    const void *keys[GROUP_SIZE];
    for (size_t i = 0; i < group->count; i++)
        keys[i] = group->forms[i].key;
    table_prefetch(&receivers->by_key, keys, group->count, sizeof(struct receiver));
}

static enum result judge(struct shard *shard, const struct group *group, size_t i)
{
    // Looked up again, because two copies in one group both missed.
    if (!group->checks[i] || is_duplicate(&shard->ingest, group, i))
        return RESULT_DUPLICATE;
    if (!group->checks[i]->valid) {
        connection_reject(shard->hub, group->envelopes[i]->source, "a bad signature");
        return RESULT_INVALID;
    }
    if (key_set_has(&shard->policy->banned_keys, group->forms[i].key))
        return RESULT_BANNED;
    enum result result =
        verdict_reach(shard, group->envelopes[i], &group->forms[i], group->identities[i]);
    if (result == RESULT_ACCEPTED)
        identities_add(&shard->ingest.identities, group->fingerprints[i], shard->now);
    return result;
}

// When the identity table is full, records wait, their shards run out of credit, and reading stops.
static bool can_judge(const struct shard *shard)
{
    return shard->ingest.waiting.first &&
           identities_have_room(&shard->ingest.identities, GROUP_SIZE, shard->now);
}

static void trim_receivers(struct shard *shard)
{
    struct receivers *receivers = &shard->ingest.receivers;
    counter_add(shard->counters.receivers_evicted_total, receivers_trim(receivers, shard->now));
    counter_set(shard->counters.receivers, receivers->by_key.count);
    counter_set(shard->counters.descriptions, receivers->description_count);
}

bool ingest_judge_group(struct shard *shard)
{
    if (!can_judge(shard))
        return false;
    struct group group;
    gather(shard, &group);
    shard->ingest.judged += group.count;
    identify(&shard->ingest.identities, &group);
    verify_unseen(&shard->ingest, &group);
    prefetch_receivers(&shard->ingest.receivers, &group);

    region_sets_refresh(&shard->hub->region_sets, &shard->dedup.view);
    size_t accepted = 0;
    for (size_t i = 0; i < group.count; i++) {
        enum result result = judge(shard, &group, i);
        counter_add(&counters_results(&shard->counters, group.forms[i].kind)[result], 1);
        if (result == RESULT_ACCEPTED)
            group.envelopes[accepted++] = group.envelopes[i];
        else
            envelope_release(group.envelopes[i]);
    }
    fanout_broadcast(shard, group.envelopes, accepted);
    dedup_post(shard);
    trim_receivers(shard);
    return can_judge(shard);
}

void ingest_tick(struct shard *shard)
{
    struct identities *identities = &shard->ingest.identities;
    identities_expire(identities, shard->now);
    if (shard->now - shard->ingest.keys_swept_at >= MINUTE) {
        shard->ingest.keys_swept_at = shard->now;
        verifier_forget_idle(shard->ingest.verifier);
    }
    counter_set(shard->counters.crowded_shards,
                !identities_have_room(identities, identities->capacity / 4, shard->now));
    trim_receivers(shard);
}

void ingest_purge_banned(struct shard *shard)
{
    const struct key_set *banned = &shard->policy->banned_keys;
    for (size_t i = 0; i < banned->count; i++) {
        struct receiver *receiver = table_find(&shard->ingest.receivers.by_key, &banned->items[i]);
        if (receiver)
            receivers_forget(&shard->ingest.receivers, receiver);
    }
}
