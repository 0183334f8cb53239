#include "relay/verdict.h"

#include <sys/param.h>

#include "relay/shard.h"
#include "wire/positions.h"
#include "wire/receiver_info.h"

#define RATE_PERIOD (10 * SECOND)

static enum result judge_description(struct shard *shard, struct receiver *receiver,
                                     const struct envelope *envelope, const struct form *form)
{
    struct receiver_info info;
    if (!receiver_info_decode(form, &info))
        return RESULT_ACCEPTED;
    uint64_t place = info.located ? place_at(info.site.lat_e7, info.site.lon_e7) : NOWHERE;
    return receivers_describe(&shard->ingest.receivers, receiver, envelope_span(envelope),
                              info.issued_ms, place, shard->now)
               ? RESULT_ACCEPTED
               : RESULT_STALE;
}

static enum result judge_chained(struct shard *shard, struct receiver *receiver,
                                 const struct form *form, const uint8_t identity[HASH_SIZE])
{
    struct window *window = receivers_window(&shard->ingest.receivers, receiver, form);
    struct window_result offered = window_offer(window, form, identity);
    receiver->tally.forks += offered.verdict == WINDOW_FORK;
    receiver->tally.gaps += offered.skipped > 0;
    receiver->tally.chain_breaks += offered.broken;
    counter_add(shard->counters.sequence_gaps_total, offered.skipped > 0);
    counter_add(shard->counters.chain_breaks_total, offered.broken);
    return (enum result)offered.verdict;
}

static void update_rate(struct receiver_tally *tally, micros now)
{
    micros elapsed = now - tally->period_began;
    bool is_first_period = tally->period_began == tally->first_heard;
    if (elapsed >= RATE_PERIOD || (is_first_period && elapsed >= SECOND / 2))
        tally->rate =
            (float)(tally->receptions - tally->receptions_before_period) * SECOND / (float)elapsed;
    if (elapsed >= RATE_PERIOD) {
        tally->period_began = now;
        tally->receptions_before_period = tally->receptions;
    }
}

static void take_batch(struct shard *shard, struct receiver *receiver, const struct form *form)
{
    struct batch batch;
    receiver->tally.batches++;
    receiver->tally.last_batch = shard->now;
    if (!batch_decode(form, &batch))
        return;
    // The count is the signer's word, so believe no more than would fit.
    uint64_t receptions = MIN(batch.count, batch.observations.size / OBSERVATION_HEADER_SIZE);
    update_rate(&receiver->tally, shard->now);
    receiver->tally.receptions += receptions;
    receiver->tally.dropped += batch.dropped;
    counter_add(shard->counters.receptions_total, receptions);
    dedup_sift(shard, &batch, receiver->place);
}

static void locate_fixes(struct envelope *envelope, const struct form *form)
{
    struct positions positions;
    if (!positions_decode(form, &positions))
        return;
    envelope->fix_count = positions.count;
    envelope->fix_places = memory_zeroed(positions.count, sizeof *envelope->fix_places);
    for (size_t i = 0; i < positions.count; i++) {
        struct fix fix = positions_fix(&positions, i);
        envelope->fix_places[i] = place_at(fix.lat_e7, fix.lon_e7);
    }
}

enum result verdict_reach(struct shard *shard, struct envelope *envelope, const struct form *form,
                          const uint8_t identity[HASH_SIZE])
{
    struct receiver *receiver = receivers_get(&shard->ingest.receivers, form->key, shard->now);
    enum result result = form->kind == RECORD_RECEIVER_INFO
                             ? judge_description(shard, receiver, envelope, form)
                             : judge_chained(shard, receiver, form, identity);
    if (result != RESULT_ACCEPTED)
        return result;
    receivers_touch(&shard->ingest.receivers, receiver, shard->now);
    envelope->place = receiver->place;
    envelope->stored = form->kind == RECORD_RECEIVER_INFO &&
                       span_equal(receiver->description, envelope_span(envelope));
    if (form->kind == RECORD_BATCH)
        take_batch(shard, receiver, form);
    else if (form->kind == RECORD_POSITIONS)
        locate_fixes(envelope, form);
    return RESULT_ACCEPTED;
}
