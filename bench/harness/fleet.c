#include "fleet.h"

#include <h3api.h>

#include "base/memory.h"
#include "cores.h"
#include "sim/chance.h"

// Such a region holds about 1% of 2,000 feeders.
enum { REGION_CELLS = 3, REGION_RESOLUTION = 4, REGION_TRIES = 1000 };

struct enrolment {
    struct fleet *fleet;
    const struct source *source;
    uint64_t seed;
};

static void enrol(void *context, size_t index)
{
    const struct enrolment *enrolment = context;
    struct member *member = &enrolment->fleet->members[index];
    struct random random = chance_for(enrolment->seed, index);
    uint8_t secret[KEY_SIZE];
    random_fill(&random, secret, sizeof secret);
    identity_from_seed(&member->identity, secret);

    const struct source *source = enrolment->source;
    struct receiver_info info = source->describe(source, index % source->feeders);
    info.issued_ms = (uint64_t)(clock_unix() / MILLISECOND);
    info.software = span_of_text("tallyho-bench " TALLYHO_VERSION);
    receiver_info_encode(&member->description, &info, &member->identity);
    member->place = place_at(info.site.lat_e7, info.site.lon_e7);
}

static bool region_of(const struct subscribe *subscribe, struct region *region)
{
    return region_from_cells(region, subscribe->cells, subscribe->count, FINEST_RESOLUTION);
}

static bool is_new_region(const struct fleet *fleet, size_t subscriber)
{
    struct region region, other;
    if (!region_of(&fleet->subscriptions[subscriber], &region))
        return false;
    for (size_t i = 0; i < subscriber; i++) {
        if (region_of(&fleet->subscriptions[i], &other) && region_equal(&region, &other))
            return false;
    }
    return true;
}

// The cells around a few senders.
static bool choose_region(struct fleet *fleet, size_t subscriber, struct random *random)
{
    struct subscribe *subscribe = &fleet->subscriptions[subscriber];
    subscribe->count = REGION_CELLS;
    for (int try = 0; try < REGION_TRIES; try++) {
        for (size_t i = 0; i < REGION_CELLS; i++) {
            uint64_t place = fleet->members[random_below(random, fleet->senders)].place;
            if (cellToParent(place, REGION_RESOLUTION, &subscribe->cells[i]) != E_SUCCESS)
                subscribe->cells[i] = NOWHERE;
        }
        if (is_new_region(fleet, subscriber))
            return true;
    }
    return false;
}

static void note_reader(struct fleet *fleet, size_t subscriber)
{
    struct region region;
    region_of(&fleet->subscriptions[subscriber], &region);
    for (struct member *member = fleet->members; member < fleet->members + fleet->senders;
         member++) {
        if (!region_contains(&region, member->place))
            continue;
        if (subscriber < fleet->raw_count)
            readers_add(&member->readers, subscriber);
        else
            member->dedup_readers |= UINT64_C(1) << (subscriber - fleet->raw_count);
    }
}

static bool subscribe_all(struct fleet *fleet, const struct settings *settings, struct error *error)
{
    struct random random = chance_for(settings->seed, UINT64_MAX);
    for (size_t i = 0; i < fleet->raw_count + fleet->dedup_count; i++) {
        bool raw = i < fleet->raw_count;
        bool regional = raw ? i >= settings->raw : i > fleet->raw_count + settings->dedup;
        fleet->subscriptions[i].streams = raw ? STREAM_RAW : STREAM_DEDUP;
        if (regional && !choose_region(fleet, i, &random))
            return error_set(error,
                             "the feeders have too few sites for that many different regions");
        note_reader(fleet, i);
    }
    return true;
}

bool fleet_init(struct fleet *fleet, const struct settings *settings, const struct source *source,
                struct error *error)
{
    *fleet = (struct fleet){.senders = source->feeders,
                            .count = source->feeders + settings->storm,
                            .raw_count = settings->raw + settings->regional,
                            .dedup_count = settings->dedup + settings->region_sets};
    fleet->members = memory_zeroed(fleet->count, sizeof *fleet->members);
    fleet->subscriptions =
        memory_zeroed(fleet->raw_count + fleet->dedup_count, sizeof *fleet->subscriptions);
    table_init(&fleet->by_key, struct member, entry, identity.key);
    if (!settings->key)
        identity_generate(&fleet->own);
    else if (!identity_load(&fleet->own, settings->key, error))
        return false;
    cores_share(fleet->count, enrol, &(struct enrolment){fleet, source, settings->seed});
    for (size_t i = 0; i < fleet->count; i++)
        table_insert(&fleet->by_key, &fleet->members[i]);
    return subscribe_all(fleet, settings, error);
}

void fleet_free(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->count; i++)
        buffer_free(&fleet->members[i].description);
    table_free(&fleet->by_key);
    identity_wipe(&fleet->own);
    free(fleet->members);
    free(fleet->subscriptions);
}
