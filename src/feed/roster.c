#include "feed/roster.h"

#include <sodium.h>
#include <strings.h>

#include "base/log.h"

#define for_each_slot(slot, roster)                                \
    for (__typeof__ (&(roster)->slots[0])(slot) = (roster)->slots; \
         (slot) < (roster)->slots + (roster)->slot_count; (slot)++)

static void fill(struct slot *slot, enum slot_kind kind, const struct candidate *relay)
{
    *slot = (struct slot){kind, *relay, slot->turn + 1, .refills = slot->refills};
}

void roster_init(struct roster *roster, size_t slot_count, const struct contact *home,
                 const struct contact *relays, size_t relay_count)
{
    *roster = (struct roster){.slot_count = slot_count};
    if (home)
        fill(&roster->slots[0], SLOT_HOME, &(struct candidate){*home, .root = home->key});
    for (size_t i = 0; i < relay_count; i++)
        pool_add(&roster->pool, &(struct candidate){relays[i], .root = relays[i].key});
}

void roster_free(struct roster *roster)
{
    pool_free(&roster->pool);
}

// Loopback is exempt from "one per host", as it is from a relay's limits.
static bool share_a_host(const struct endpoint *a, const struct endpoint *b)
{
    struct network network;
    bool loopback = strcasecmp(a->host, "localhost") == 0 ||
                    (network_parse(a->host, &network, &(struct error){0}) &&
                     address_is_loopback(&network.first));
    return strcasecmp(a->host, b->host) == 0 && (!loopback || a->port == b->port);
}

static bool is_taken(const struct roster *roster, const struct contact *contact)
{
    for_each_slot(slot, roster)
    {
        const struct contact *held = &slot->relay.contact;
        if (slot->kind && (key_equal(&held->key, &contact->key) ||
                           share_a_host(&held->endpoint, &contact->endpoint)))
            return true;
    }
    return false;
}

static bool owner_names(const struct roster *roster, const struct key *key)
{
    for (size_t i = 0; i < roster->pool.count; i++) {
        const struct candidate *candidate = &roster->pool.candidates[i];
        if (!candidate_is_hint(candidate) && key_equal(&candidate->contact.key, key))
            return true;
    }
    return roster->slots[0].kind == SLOT_HOME && key_equal(&roster->slots[0].relay.root, key);
}

void roster_restore_hint(struct roster *roster, const struct candidate *hint)
{
    if (candidate_is_hint(hint) && owner_names(roster, &hint->root))
        pool_add(&roster->pool, hint);
}

void roster_restore_anchor(struct roster *roster, const struct candidate *anchor, micros unreached)
{
    size_t index = roster->slots[0].kind == SLOT_HOME;
    struct slot *slot = &roster->slots[index];
    bool wanted = pool_find(&roster->pool, &anchor->contact) ||
                  (candidate_is_hint(anchor) && owner_names(roster, &anchor->root));
    if (wanted && index < roster->slot_count && !slot->kind &&
        !is_taken(roster, &anchor->contact)) {
        fill(slot, SLOT_ANCHOR, anchor);
        slot->unreached = unreached;
    }
}

static void give_up(struct roster *roster, struct slot *slot, const char *why, micros now)
{
    log_info("giving up relay %s: %s", endpoint_text(&slot->relay.contact.endpoint).text, why);
    struct candidate *known = pool_find(&roster->pool, &slot->relay.contact);
    if (known) {
        known->left = true;
        known->not_before = slot->relay.not_before;
    }
    micros wait = backoff_next(&slot->refills, slot->unreached, 0);
    fill(slot, SLOT_EMPTY, &(struct candidate){0});
    slot->refill_at = now + wait;
}

// The lowest is chosen: one that was never given up, of the source that holds the fewest slots.
static size_t rank_of(const struct roster *roster, const struct candidate *candidate)
{
    size_t rank = candidate->left ? ROSTER_MAX_SLOTS : 0;
    for_each_slot(slot, roster) rank +=
        slot->kind > SLOT_HOME && key_equal(&slot->relay.source, &candidate->source);
    return rank;
}

static void refill(struct roster *roster, struct slot *slot, micros now)
{
    const struct candidate *chosen = NULL;
    size_t best = SIZE_MAX;
    uint32_t equals = 0;
    for (size_t i = 0; i < roster->pool.count; i++) {
        const struct candidate *candidate = &roster->pool.candidates[i];
        size_t rank = rank_of(roster, candidate);
        if (rank > best || now < candidate->not_before || is_taken(roster, &candidate->contact))
            continue;
        equals = rank < best ? 1 : equals + 1;
        best = rank;
        chosen = randombytes_uniform(equals) == 0 ? candidate : chosen;
    }
    if (chosen)
        fill(slot, SLOT_RANDOM, chosen);
}

// Two names for one host show only once both are dialled. Home comes first, then the anchor.
static bool doubles_a_host(const struct roster *roster, const struct slot *slot)
{
    for_each_slot(other, roster)
    {
        if (other != slot && other->kind <= slot->kind && other->up && slot->up &&
            !address_is_loopback(&slot->peer) &&
            memcmp(&other->peer, &slot->peer, sizeof slot->peer) == 0)
            return true;
    }
    return false;
}

static void review(struct roster *roster, struct slot *slot, micros now)
{
    if (slot->up && now - slot->up_since >= BACKOFF_STEADY) {
        slot->unreached = 0;
        slot->refills = (struct backoff){0};
    } else {
        slot->unreached += roster->ticked_at ? now - roster->ticked_at : 0;
    }
    if (slot->kind == SLOT_ANCHOR && !slot->up && slot->unreached >= ROSTER_ANCHOR_PATIENCE) {
        give_up(roster, slot, "unreached for seven days", now);
    } else if (slot->kind == SLOT_RANDOM && !slot->up &&
               slot->unreached >= ROSTER_RANDOM_PATIENCE) {
        give_up(roster, slot, "unreached for an hour", now);
    } else if (doubles_a_host(roster, slot)) {
        slot->relay.not_before = now + DAY;
        give_up(roster, slot, "we already feed its host", now);
    }
}

// Only a relay that has answered is worth seven days of patience.
static void choose_anchor(struct roster *roster)
{
    struct slot *chosen = NULL;
    for_each_slot(slot, roster)
    {
        if (slot->kind == SLOT_ANCHOR)
            return;
        if (slot->kind == SLOT_RANDOM && slot->up && !chosen)
            chosen = slot;
    }
    if (chosen)
        chosen->kind = SLOT_ANCHOR;
}

void roster_tick(struct roster *roster, micros now)
{
    for_each_slot(slot, roster)
    {
        if (slot->kind)
            review(roster, slot, now);
        else if (now >= slot->refill_at)
            refill(roster, slot, now);
    }
    choose_anchor(roster);
    roster->ticked_at = now;
}

void roster_welcomed(struct slot *slot, struct address peer, micros now)
{
    slot->up = true;
    slot->peer = peer;
    slot->up_since = now;
}

void roster_lost(struct roster *roster, struct slot *slot, bool redirected, micros wait, micros now)
{
    slot->up = false;
    slot->relay.not_before = now + wait;
    if (redirected && slot->kind != SLOT_HOME)
        give_up(roster, slot, "it asked us to go elsewhere", now);
}

void roster_learn(struct roster *roster, const struct slot *from, struct hints hints)
{
    pool_learn(&roster->pool, &from->relay, address_is_public(&from->peer), hints);
}
