#include "relay/region_sets.h"

#include <sodium.h>

// The region's set, else a free one, else MAX_REGION_SETS.
static size_t find_set(const struct region_sets *sets, const struct region *region)
{
    if (region->count == 0)
        return 0;
    size_t found = MAX_REGION_SETS;
    for (size_t set = MAX_REGION_SETS - 1; set > 0; set--) {
        if (sets->readers[set] == 0)
            found = set;
        else if (region_equal(&sets->current.regions[set], region))
            return set;
    }
    return found;
}

static void set_salt(struct region_sets *sets, size_t set, uint64_t salt)
{
    sets->current.salts[set] = salt;
    sets->current.in_use ^= UINT64_C(1) << set;
    sets->version = ++sets->current.version;
}

uint64_t region_sets_join(struct region_sets *sets, const struct region *region)
{
    uint64_t salt;
    randombytes_buf(&salt, sizeof salt);
    pthread_mutex_lock(&sets->lock);
    size_t set = find_set(sets, region);
    if (set < MAX_REGION_SETS && sets->readers[set]++ == 0) {
        sets->current.regions[set] = *region;
        set_salt(sets, set, salt ? salt : 1);
    }
    salt = set < MAX_REGION_SETS ? sets->current.salts[set] : 0;
    pthread_mutex_unlock(&sets->lock);
    return salt;
}

void region_sets_leave(struct region_sets *sets, uint64_t salt)
{
    pthread_mutex_lock(&sets->lock);
    for_each_set (set, sets->current.in_use) {
        if (sets->current.salts[set] == salt && --sets->readers[set] == 0)
            set_salt(sets, set, 0);
    }
    pthread_mutex_unlock(&sets->lock);
}

void region_sets_refresh(struct region_sets *sets, struct region_set_view *view)
{
    if (sets->version == view->version)
        return;
    pthread_mutex_lock(&sets->lock);
    *view = sets->current;
    pthread_mutex_unlock(&sets->lock);
}

uint64_t region_sets_holding(const struct region_set_view *view, uint64_t place)
{
    uint64_t holding = 0;
    for_each_set (set, view->in_use)
        holding |= (uint64_t)region_contains(&view->regions[set], place) << set;
    return holding;
}
