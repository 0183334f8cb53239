#include "relay/policy.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE);
}

void key_set_sort(struct key_set *set)
{
    if (set->count)
        qsort(set->items, set->count, sizeof *set->items, compare_keys);
}

bool key_set_has(const struct key_set *set, const struct key *key)
{
    return set->count && bsearch(key, set->items, set->count, sizeof *key, compare_keys);
}

bool network_set_has(const struct network_set *set, const struct address *address)
{
    for (size_t i = 0; i < set->count; i++) {
        if (network_contains(&set->items[i], address))
            return true;
    }
    return false;
}

bool contact_set_has(const struct contact_set *set, const struct contact *contact)
{
    for (size_t i = 0; i < set->count; i++) {
        if (contact_equal(&set->items[i], contact))
            return true;
    }
    return false;
}

bool policy_has_same_terms(const struct policy *a, const struct policy *b)
{
    bool same = a->max_feeder_bytes_per_sec == b->max_feeder_bytes_per_sec &&
                a->advertised.count == b->advertised.count;
    for (size_t i = 0; same && i < a->advertised.count; i++)
        same = contact_equal(&a->advertised.items[i], &b->advertised.items[i]);
    return same;
}

const char *policy_ban(const struct policy *policy, const struct peer *peer)
{
    if (key_set_has(&policy->banned_keys, &peer->key))
        return "its key is banned";
    if (network_set_has(&policy->banned_networks, &peer->address))
        return "its network is banned";
    return NULL;
}

const char *policy_refusal(const struct policy *policy, const struct peer *peer)
{
    if (peer->role == ROLE_RELAY && !key_set_has(&policy->accept_relay, &peer->key))
        return "its key is not in --accept-relay";
    if (peer->role == ROLE_MLAT && !key_set_has(&policy->accept_mlat, &peer->key))
        return "its key is not in --accept-mlat";
    if (peer->role == ROLE_FEEDER && policy->accept_feeder.count &&
        !key_set_has(&policy->accept_feeder, &peer->key))
        return "its key is not in --accept-feeder";
    return policy_ban(policy, peer);
}

static bool is_named(const struct policy *policy, const struct peer *peer)
{
    return peer->role != ROLE_SUBSCRIBER || key_set_has(&policy->accept_raw, &peer->key);
}

bool policy_grants_raw(const struct policy *policy, const struct peer *peer)
{
    return policy->raw_for_any || is_named(policy, peer) ||
           (policy->accept_raw.count == 0 && address_is_loopback(&peer->address));
}

bool policy_lists(const struct policy *policy, const struct peer *peer)
{
    return is_named(policy, peer) || address_is_loopback(&peer->address);
}
