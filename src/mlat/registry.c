#include "mlat/registry.h"

#include "base/memory.h"
#include "mlat/quantile.h"

#define SILENCE MINUTE
// Feeders sign a description anew every ten minutes.
#define DESCRIPTION_LIFE (30 * MINUTE)
#define NO_COUNTER ((UINT64_C(1) << 48) - 1)
enum { LOWEST_SITE = -500, HIGHEST_SITE = 9000 };

struct description {
    struct table_entry entry;
    struct key key;
    uint64_t issued_ms;
    micros described, heard;
    bool located;
    struct site site;
    uint8_t clock;
    struct receiver *receiver; // or NULL
};

const char *standing_name(enum standing standing)
{
    static const char *const NAMES[STANDING_END] = {
        "used", "unsynchronised", "faulty", "no_exact_site", "unknown_clock", "no_room",
    };
    return NAMES[standing];
}

void registry_init(struct registry *registry)
{
    *registry = (struct registry){.items = memory_zeroed(MAX_RECEIVERS, sizeof(struct receiver))};
    table_init(&registry->descriptions, struct description, entry, key);
}

static void release(struct registry *registry, struct description *description)
{
    if (!description->receiver)
        return;
    *description->receiver = (struct receiver){0};
    registry->vacant[registry->vacant_count++] = description->receiver - registry->items;
    description->receiver = NULL;
}

static void forget_older(struct registry *registry, micros limit)
{
    struct table *table = &registry->descriptions;
    for (struct description *each = table_next(table, NULL), *next; each; each = next) {
        next = table_next(table, each);
        if (each->described < limit && each->heard < limit) {
            release(registry, each);
            table_remove(table, each);
            free(each);
        }
    }
}

void registry_free(struct registry *registry)
{
    forget_older(registry, INT64_MAX);
    table_free(&registry->descriptions);
    free(registry->items);
}

static bool has_exact_site(const struct description *description)
{
    struct site site = description->site;
    return description->located && site.precision_m == 0 && llabs(site.lat_e7) <= 900000000 &&
           llabs(site.lon_e7) <= 1800000000 && site.alt_m >= LOWEST_SITE &&
           site.alt_m <= HIGHEST_SITE;
}

static bool has_known_clock(const struct description *description)
{
    return description->clock != RECEIVER_CLOCK_UNKNOWN && description->clock < RECEIVER_CLOCK_END;
}

// A blank one for a new key, or NULL if there is no room.
static struct description *description_of(struct registry *registry, const struct key *key,
                                          micros now)
{
    struct description *held = table_find(&registry->descriptions, key);
    if (held || registry->descriptions.count == MAX_DESCRIPTIONS)
        return held;
    held = memory_new(sizeof *held);
    *held = (struct description){
        .key = *key, .described = now - DESCRIPTION_LIFE, .heard = now - SILENCE};
    table_insert(&registry->descriptions, held);
    return held;
}

void registry_describe(struct registry *registry, const struct key *key,
                       const struct receiver_info *info, micros now)
{
    struct description *held = description_of(registry, key, now);
    if (!held || (info->issued_ms <= held->issued_ms && now - held->described < DESCRIPTION_LIFE))
        return;
    if (info->located != held->located || info->clock != held->clock ||
        memcmp(&info->site, &held->site, sizeof held->site) != 0)
        release(registry, held);
    held->issued_ms = info->issued_ms;
    held->described = now;
    held->located = info->located;
    held->site = info->site;
    held->clock = info->clock;
}

static struct receiver *seat(struct registry *registry, struct description *description)
{
    if (!registry->vacant_count && registry->count == MAX_RECEIVERS)
        return NULL;
    size_t index =
        registry->vacant_count ? registry->vacant[--registry->vacant_count] : registry->count++;
    struct site site = description->site;
    struct geodetic place = {site.lat_e7 * 1e-7, site.lon_e7 * 1e-7, site.alt_m};
    registry->items[index] = (struct receiver){description, ecef_from_geodetic(place),
                                               .health = health_new(), .island = index};
    return description->receiver = &registry->items[index];
}

// Its health stays: a restart mends neither a wrong site nor a liar.
static void reset_clock(struct registry *registry, struct receiver *receiver)
{
    bool gps = receiver->description->clock == RECEIVER_CLOCK_RADARCAPE_GPS;
    registry->eras += registry->eras == UINT32_MAX ? 2 : 1; // never 0, as in a free place
    receiver->era = registry->eras;
    receiver->clock = gps ? clock_of_gps() : (struct clock){0};
    receiver->gps_samples = receiver->free_samples = (struct clock_samples){0};
    receiver->dated = false;
}

struct receiver *registry_admit(struct registry *registry, const struct form *form,
                                const struct batch *batch, micros now)
{
    struct description *description = description_of(registry, form->key, now);
    if (!description)
        return NULL;
    description->heard = now;
    if (!has_exact_site(description) || !has_known_clock(description))
        return NULL;
    struct receiver *receiver = description->receiver;
    if (!receiver && !(receiver = seat(registry, description)))
        return NULL;
    bool same_boot = receiver->era && form->boot == receiver->boot;
    if (same_boot && form->sequence < receiver->sequence)
        return batch->epoch == receiver->epoch ? receiver : NULL;
    if (!same_boot || batch->epoch != receiver->epoch)
        reset_clock(registry, receiver);
    receiver->boot = form->boot;
    receiver->sequence = form->sequence;
    receiver->epoch = batch->epoch;
    return receiver;
}

static double usual_noise(const struct registry *registry)
{
    double noises[MAX_RECEIVERS];
    size_t count = 0;
    for (size_t i = 0; i < registry->count; i++)
        if (registry->items[i].clock.base && health_is_proven(&registry->items[i].health))
            noises[count++] = registry->items[i].health.noise;
    return count ? median(noises, count) : 0;
}

static void report(struct registry *registry, struct receiver *receiver, micros now)
{
    enum fault fault = receiver->health.fault;
    if (!fault == !receiver->reported || !log_limit_allows(&registry->log_limit, now))
        return;
    receiver->reported = fault;
    log_printf(fault ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, "receiver %s is %s: %s",
               key_text(&receiver->description->key).text, fault ? "left out" : "back",
               fault_explanation(fault));
}

// A GPS receiver's bias is worth keeping through a quiet night, unless others need the room.
static micros patience_with(const struct registry *registry, const struct receiver *receiver)
{
    if (registry->count == MAX_RECEIVERS && !registry->vacant_count)
        return SILENCE;
    return receiver->clock.disciplined ? DAY : 5 * SILENCE;
}

void registry_review(struct registry *registry, micros now)
{
    double usual = usual_noise(registry);
    for (size_t i = 0; i < registry->count; i++) {
        struct receiver *receiver = &registry->items[i];
        if (!receiver->description)
            continue;
        if (!receiver->clock.disciplined && health_excuse_start(&receiver->health))
            receiver->clock.base = TIMEBASE_NONE;
        health_judge(&receiver->health, usual);
        report(registry, receiver, now);
        if (now - receiver->description->heard > patience_with(registry, receiver))
            release(registry, receiver->description);
    }
    bool crowded = registry->descriptions.count > MAX_DESCRIPTIONS / 2;
    if (now / SECOND % 60 == 0)
        forget_older(registry, now - (crowded ? DESCRIPTION_LIFE : DAY));
}

void registry_restart(struct registry *registry, micros now)
{
    const struct table *table = &registry->descriptions;
    for (struct description *each = table_next(table, NULL); each; each = table_next(table, each)) {
        release(registry, each);
        each->described = now - DESCRIPTION_LIFE;
        each->heard = now - SILENCE;
    }
}

static enum standing standing_of(const struct description *description)
{
    if (!has_exact_site(description))
        return STANDING_NO_SITE;
    if (!has_known_clock(description))
        return STANDING_NO_CLOCK;
    if (!description->receiver)
        return STANDING_NO_ROOM;
    if (description->receiver->health.fault)
        return STANDING_FAULTY;
    return receiver_is_trusted(description->receiver) ? STANDING_USED : STANDING_UNSYNCHRONISED;
}

void registry_count(const struct registry *registry, micros now, size_t standings[STANDING_END],
                    size_t faults[FAULT_END])
{
    const struct table *table = &registry->descriptions;
    for (struct description *each = table_next(table, NULL); each; each = table_next(table, each)) {
        if (now - each->heard >= SILENCE)
            continue;
        standings[standing_of(each)]++;
        faults[each->receiver ? each->receiver->health.fault : FAULT_NONE]++;
    }
}

enum fault registry_fault(const struct registry *registry, const struct key *key)
{
    const struct description *description = table_find(&registry->descriptions, key);
    return description && description->receiver ? description->receiver->health.fault : FAULT_NONE;
}

bool receiver_local_time(const struct receiver *receiver, uint64_t counter, micros now,
                         nanos *local)
{
    if (counter == 0 || counter == NO_COUNTER)
        return false;
    if (!receiver->clock.disciplined) {
        *local = (nanos)(counter * 1000 / 12);
        return true;
    }
    // The time of day, on the day that puts it nearest to now.
    const nanos day = DAY * NANOS_PER_MICRO;
    nanos second = (nanos)(counter >> 30), fraction = (nanos)(counter & ((1 << 30) - 1));
    nanos of_day = second * NANOS_PER_SECOND + fraction;
    *local = of_day + (now * NANOS_PER_MICRO - of_day + day + day / 2) / day * day - day;
    return second <= DAY / SECOND && fraction < NANOS_PER_SECOND;
}

bool receiver_is_trusted(const struct receiver *receiver)
{
    const struct health *health = &receiver->health;
    return receiver->clock.base && health_is_sound(health) &&
           (receiver->clock.disciplined || health_is_proven(health));
}
