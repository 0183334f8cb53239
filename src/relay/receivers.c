#include "relay/receivers.h"

enum { SLOTS_PER_STEP = 4096, BYTES_PER_STEP = 512 << 10, EXPIRIES_PER_TRIM = 64 };
#define PROVING_TIME MINUTE
#define DESCRIPTION_TRUSTED_FOR (30 * MINUTE)

// Unproven and proven. The first outlasts the 10 minutes between a quiet feeder's descriptions.
static const micros LIFETIMES[2] = {12 * MINUTE, DAY};

struct boot {
    uint64_t id;
    uint8_t kind;
    struct window window;
};

struct description_slot {
    uint64_t number, place;
    struct receiver *receiver; // NULL in a hole
};

static size_t bytes_of(const struct receiver *receiver)
{
    size_t index_share = 2 * sizeof(struct description_slot) + 2 * sizeof(void *);
    return sizeof *receiver + index_share + receiver->boot_count * sizeof(struct boot) +
           receiver->description.size;
}

void receivers_init(struct receivers *receivers, size_t max_bytes)
{
    *receivers = (struct receivers){.max_bytes = max_bytes};
    table_init(&receivers->by_key, struct receiver, entry, key);
}

static void free_receiver(struct receiver *receiver)
{
    free((void *)receiver->description.data);
    free(receiver->boots);
    free(receiver);
}

void receivers_free(struct receivers *receivers)
{
    for (size_t proven = 0; proven < 2; proven++) {
        list_for_each (receiver, &receivers->by_activity[proven], struct receiver, by_activity)
            free_receiver(receiver);
    }
    free(receivers->descriptions);
    table_free(&receivers->by_key);
}

static void enlist(struct receivers *receivers, struct receiver *receiver)
{
    list_append(&receivers->by_activity[receiver->proven], &receiver->by_activity);
    receivers->bytes[receiver->proven] += bytes_of(receiver);
}

static void delist(struct receivers *receivers, struct receiver *receiver)
{
    list_remove(&receivers->by_activity[receiver->proven], &receiver->by_activity);
    receivers->bytes[receiver->proven] -= bytes_of(receiver);
}

struct receiver *receivers_get(struct receivers *receivers, const struct key *key, micros now)
{
    struct receiver *receiver = table_find(&receivers->by_key, key);
    if (receiver)
        return receiver;
    receiver = memory_new(sizeof *receiver);
    *receiver = (struct receiver){
        .key = *key, .tally = {.first_heard = now, .last_heard = now, .period_began = now}};
    table_insert(&receivers->by_key, receiver);
    enlist(receivers, receiver);
    return receiver;
}

void receivers_touch(struct receivers *receivers, struct receiver *receiver, micros now)
{
    delist(receivers, receiver);
    receiver->tally.last_heard = now;
    receiver->proven = now - receiver->tally.first_heard >= PROVING_TIME;
    enlist(receivers, receiver);
}

// The index of the first slot whose number is at least `number`.
static size_t find_slot(const struct receivers *receivers, uint64_t number)
{
    size_t low = 0, high = receivers->slot_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (receivers->descriptions[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void drop_description(struct receivers *receivers, struct receiver *receiver)
{
    if (!receiver->description.size)
        return;
    receivers->descriptions[find_slot(receivers, receiver->description_number)].receiver = NULL;
    receivers->description_count--;
    receivers->bytes[receiver->proven] -= receiver->description.size;
    free((void *)receiver->description.data);
    receiver->description = (struct span){0};
}

void receivers_forget(struct receivers *receivers, struct receiver *receiver)
{
    drop_description(receivers, receiver);
    delist(receivers, receiver);
    table_remove(&receivers->by_key, receiver);
    free_receiver(receiver);
}

static struct receiver *least_active(const struct receivers *receivers, bool proven)
{
    return list_first(&receivers->by_activity[proven], struct receiver, by_activity);
}

size_t receivers_trim(struct receivers *receivers, micros now)
{
    for (size_t i = 0; i < EXPIRIES_PER_TRIM; i++) {
        struct receiver *oldest = least_active(receivers, i % 2);
        if (oldest && now - oldest->tally.last_heard >= LIFETIMES[i % 2])
            receivers_forget(receivers, oldest);
    }
    size_t evicted = 0;
    for (; receivers->bytes[0] + receivers->bytes[1] > receivers->max_bytes; evicted++) {
        // Newcomers keep a quarter of the room, or none could ever prove itself.
        bool proven = receivers->bytes[0] <= receivers->max_bytes / 4;
        receivers_forget(receivers, least_active(receivers, proven));
    }
    return evicted;
}

struct window *receivers_window(struct receivers *receivers, struct receiver *receiver,
                                const struct form *form)
{
    size_t at = 0;
    while (at < receiver->boot_count &&
           (receiver->boots[at].id != form->boot || receiver->boots[at].kind != form->kind))
        at++;
    if (at == receiver->boot_count) {
        if (at == MAX_BOOTS) {
            at--;
        } else {
            receiver->boots =
                memory_resize(receiver->boots, ++receiver->boot_count, sizeof(struct boot));
            receivers->bytes[receiver->proven] += sizeof(struct boot);
        }
        receiver->boots[at] = (struct boot){.id = form->boot, .kind = form->kind};
    }
    if (at > 0) {
        struct boot found = receiver->boots[at];
        memmove(receiver->boots + 1, receiver->boots, at * sizeof found);
        receiver->boots[0] = found;
    }
    return &receiver->boots[0].window;
}

static void make_room_for_slot(struct receivers *receivers)
{
    if (receivers->slot_count < receivers->slot_capacity)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < receivers->slot_count; i++) {
        if (receivers->descriptions[i].receiver)
            receivers->descriptions[kept++] = receivers->descriptions[i];
    }
    receivers->slot_count = kept;
    receivers->slot_capacity = 2 * kept + 64;
    receivers->descriptions = memory_resize(receivers->descriptions, receivers->slot_capacity,
                                            sizeof *receivers->descriptions);
}

bool receivers_describe(struct receivers *receivers, struct receiver *receiver, struct span record,
                        uint64_t issued_ms, uint64_t place, micros now)
{
    if (receiver->description.size && issued_ms <= receiver->issued_ms &&
        now - receiver->described_at < DESCRIPTION_TRUSTED_FOR)
        return false;
    drop_description(receivers, receiver);
    receiver->description = (struct span){memory_copy(record.data, record.size), record.size};
    receiver->description_number = ++receivers->last_description_number;
    receiver->issued_ms = issued_ms;
    receiver->described_at = now;
    receiver->place = place;

    make_room_for_slot(receivers);
    receivers->descriptions[receivers->slot_count++] =
        (struct description_slot){receiver->description_number, place, receiver};
    receivers->description_count++;
    receivers->bytes[receiver->proven] += record.size;
    return true;
}

bool receivers_walk_descriptions(const struct receivers *receivers, const struct region *region,
                                 uint64_t *cursor, struct buffer *out)
{
    size_t first = find_slot(receivers, *cursor);
    for (size_t at = first; at < receivers->slot_count; at++) {
        const struct description_slot *slot = &receivers->descriptions[at];
        struct span record = {0};
        if (slot->receiver && region_contains(region, slot->place))
            record = slot->receiver->description;
        if (at - first == SLOTS_PER_STEP || out->size >= BYTES_PER_STEP) {
            *cursor = slot->number;
            return false;
        }
        buffer_put(out, record.data, record.size);
    }
    return true;
}
