#include "traffic.h"

#include <xxhash.h>

#include "base/memory.h"
#include "cores.h"
#include "progress.h"
#include "sim/chance.h"

// A worker signs the batches of every nth feeder, so each chain is made in order.
struct worker {
    _Alignas(64) uint8_t *arena;
    size_t arena_size;
    struct buffer record;
};

struct traffic {
    const struct settings *settings;
    struct source *source;
    const struct fleet *fleet;
    struct sketch *owed;
    struct chain *chains;
    micros started, next_restart;

    struct shipment *ahead, late;
    size_t count, taken;
    uint64_t signed_late;
    struct worker workers[MAX_WORKERS];
};

uint64_t traffic_digest(struct span record)
{
    return XXH3_64bits(record.data, record.size);
}

static bool draft_next(struct traffic *traffic, struct shipment *shipment)
{
    *shipment = (struct shipment){0};
    if (!traffic->source->next(traffic->source, &shipment->draft))
        return false;
    uint64_t churn = traffic->settings->churn;
    shipment->restart = churn && shipment->draft.due >= traffic->next_restart;
    if (shipment->restart) {
        // Uneven gaps, or the same few feeders would restart again and again.
        struct random random = chance_for(traffic->settings->seed, (uint64_t)traffic->next_restart);
        traffic->next_restart += 1 + (micros)random_below(&random, 2 * SECOND / churn);
    }
    return true;
}

// The record lasts until that worker's next.
static void sign(struct traffic *traffic, size_t worker, struct shipment *shipment)
{
    const struct member *member = &traffic->fleet->members[shipment->draft.feeder];
    struct chain *chain = &traffic->chains[shipment->draft.feeder];
    struct buffer *record = &traffic->workers[worker].record;
    struct batch batch = traffic->source->compose(traffic->source, worker, &shipment->draft);
    batch.wall_ms = (uint64_t)((traffic->started + shipment->draft.due) / MILLISECOND);
    if (shipment->restart || chain->sequence == 0)
        *chain = chain_new();
    record->size = 0;
    batch_encode(record, RECORD_BATCH, &batch, chain, &member->identity);
    if (traffic->owed)
        sketch_add(traffic->owed, batch, member->dedup_readers);
    shipment->receptions = batch.count;
    shipment->record = buffer_span(record);
    shipment->digest = traffic_digest(shipment->record);
}

static void sign_ahead(void *context, size_t worker)
{
    struct traffic *traffic = context;
    uint8_t *space = traffic->workers[worker].arena;
    size_t workers = cores_workers();
    for (size_t i = 0; i < traffic->count; i++) {
        struct shipment *shipment = &traffic->ahead[i];
        if (worker == 0)
            progress_show("Signing batches", i, traffic->count);
        if (shipment->draft.feeder % workers != worker)
            continue;
        sign(traffic, worker, shipment);
        shipment->record.data = memcpy(space, shipment->record.data, shipment->record.size);
        shipment->lasts = true;
        space += shipment->record.size;
    }
}

static void draft_ahead(struct traffic *traffic)
{
    size_t capacity = 0, workers = cores_workers();
    uint64_t used = 0, budget = traffic->settings->memory_mib << 20;
    for (struct shipment shipment; used < budget && draft_next(traffic, &shipment);) {
        if (traffic->count == capacity) {
            capacity = 2 * capacity + 1024;
            traffic->ahead = memory_resize(traffic->ahead, capacity, sizeof shipment);
        }
        traffic->ahead[traffic->count++] = shipment;
        size_t size = RECORD_HEADER_SIZE + BATCH_OVERHEAD + shipment.draft.most_bytes;
        traffic->workers[shipment.draft.feeder % workers].arena_size += size;
        used += size + sizeof shipment;
    }
}

struct traffic *traffic_prepare(const struct settings *settings, struct source *source,
                                const struct fleet *fleet, struct sketch *owed)
{
    struct traffic *traffic = memory_aligned(sizeof *traffic);
    *traffic = (struct traffic){
        settings,    source, fleet, owed, memory_zeroed(fleet->senders, sizeof *traffic->chains),
        clock_unix()};
    draft_ahead(traffic);
    for (struct worker *worker = traffic->workers; worker < traffic->workers + MAX_WORKERS;
         worker++)
        worker->arena = worker->arena_size ? memory_map(worker->arena_size) : NULL;
    cores_share(cores_workers(), sign_ahead, traffic);
    return traffic;
}

void traffic_free(struct traffic *traffic)
{
    for (struct worker *worker = traffic->workers; worker < traffic->workers + MAX_WORKERS;
         worker++) {
        if (worker->arena)
            memory_unmap(worker->arena, worker->arena_size);
        buffer_free(&worker->record);
    }
    free(traffic->chains);
    free(traffic->ahead);
    free(traffic);
}

const struct shipment *traffic_next(struct traffic *traffic)
{
    if (traffic->taken < traffic->count)
        return &traffic->ahead[traffic->taken++];
    if (traffic->source->forget)
        traffic->source->forget(traffic->source);
    if (!draft_next(traffic, &traffic->late))
        return NULL;
    sign(traffic, 0, &traffic->late);
    traffic->signed_late++;
    return &traffic->late;
}

uint64_t traffic_signed_late(const struct traffic *traffic)
{
    return traffic->signed_late;
}
