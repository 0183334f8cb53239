#include "run.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/log.h"
#include "cores.h"
#include "progress.h"

#define LONGEST_SLEEP (20 * MILLISECOND)
#define SCRAPE_PERIOD (20 * MILLISECOND)
// How long to go on listening for a copy too many, or for the deduplicated stream's last batch.
#define LINGER (300 * MILLISECOND)

// What may be on its way at once. Flat out, it is just enough to keep the relay busy.
enum { PACED_WINDOW = 128 << 20, FLAT_OUT_WINDOW = 16 << 20, FLAT_OUT_BATCHES = 4096 };
enum { SENDS_AT_ONCE = 2, SPARE_DESCRIPTORS = 32 };

static volatile sig_atomic_t interrupted;

static void interrupt(int signal_number)
{
    interrupted = signal_number;
}

static bool is_well(struct run *run)
{
    if (interrupted)
        error_format(&run->error, "interrupted");
    return !*run->error.text;
}

static micros patience(const struct run *run)
{
    return (micros)run->settings->patience * SECOND;
}

static struct mark mark_now(const struct run *run)
{
    return (struct mark){
        clock_now(),    target_cpu(&run->target),           clock_read(CLOCK_THREAD_CPUTIME_ID),
        cores_waited(), target_memory(&run->target, false), run->ledger.balance};
}

// Serves the connections for a moment, and sleeps no later than `until`.
static void turn(struct run *run, micros until)
{
    struct crowd *crowds[] = {&run->subscribers.crowd, &run->feeders.crowd, &run->visitors.feeders,
                              &run->visitors.subscribers};
    size_t count = run->settings->visitors ? COUNT(crowds) : 2;
    struct pollfd polls[COUNT(crowds)];
    for (size_t i = 0; i < count; i++)
        polls[i] = (struct pollfd){crowds[i]->poller, POLLIN};
    micros now = clock_now(), sleep = until - now < LONGEST_SLEEP ? until - now : LONGEST_SLEEP;
    if (feeders_dial(&run->feeders, now) || sleep < 0)
        sleep = 0;
    struct timespec timeout = clock_timespec(sleep);
    ppoll(polls, count, &timeout, NULL);
    for (size_t i = 0; i < count; i++) {
        if (polls[i].revents)
            crowd_poll(crowds[i]);
        if (now >= run->next_tend)
            crowd_tend(crowds[i], patience(run));
    }
    run->next_tend = now >= run->next_tend ? now + SECOND : run->next_tend;
    ledger_settle(&run->ledger, now - patience(run));
}

static void linger(struct run *run, micros duration)
{
    for (micros end = clock_now() + duration; is_well(run) && clock_now() < end;)
        turn(run, end);
}

static bool allow_descriptors(struct run *run)
{
    const struct fleet *fleet = &run->fleet;
    size_t needed = (run->settings->link ? 1 : fleet->count) + fleet->raw_count +
                    fleet->dedup_count + (run->settings->visitors ? VISITING_FEEDERS : 0) +
                    SPARE_DESCRIPTORS;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return needed <= limit.rlim_max ||
           error_set(&run->error, "this needs %zu descriptors, and `ulimit -Hn` allows %ju", needed,
                     (uintmax_t)limit.rlim_max);
}

// The relay starts first: its faults show at once, and a small process forks quickly.
static bool prepare(struct run *run)
{
    const struct settings *settings = run->settings;
    run->source = settings->replay ? source_replay(settings, &run->error) : source_world(settings);
    if (!run->source || !fleet_init(&run->fleet, settings, run->source, &run->error) ||
        !allow_descriptors(run) ||
        !target_open(&run->target, settings, &run->fleet.own.key, &run->error))
        return false;
    ledger_init(&run->ledger, &run->fleet);
    run->owed =
        run->fleet.dedup_count ? sketch_new(run->source->batches * settings->receptions) : NULL;
    run->traffic = traffic_prepare(settings, run->source, &run->fleet, run->owed);
    return is_well(run);
}

static bool connect_all(struct run *run)
{
    const struct settings *settings = run->settings;
    const struct contact *relay = &run->target.contact;
    const struct crowd *readers = &run->subscribers.crowd, *senders = &run->feeders.crowd;
    run->idle = mark_now(run);
    if (!feeders_init(&run->feeders, settings, relay, &run->ledger, &run->error) ||
        !visitors_init(&run->visitors, settings->visitors, relay, &run->fleet, &run->error) ||
        !subscribers_init(&run->subscribers,
                          settings->subscribe_at.endpoint.port ? &settings->subscribe_at : relay,
                          &run->ledger, run->owed, &run->error))
        return false;
    cores_take_first();
    while (is_well(run) && (readers->up < readers->count || !feeders_all_up(&run->feeders) ||
                            feeders_unsent_bytes(&run->feeders))) {
        progress_show("Connecting", senders->up, senders->count);
        turn(run, INT64_MAX);
    }
    feeders_prepare_storm(&run->feeders);
    linger(run, 100 * MILLISECOND);
    return is_well(run);
}

static bool has_room(const struct run *run)
{
    bool flat_out = run->settings->flat_out;
    uint64_t window = flat_out ? FLAT_OUT_WINDOW : PACED_WINDOW;
    return run->ledger.open_bytes < window && feeders_unsent_bytes(&run->feeders) < window &&
           ledger_open_count(&run->ledger) < (flat_out ? FLAT_OUT_BATCHES : LEDGER_ENTRIES / 2);
}

// A full timeline keeps every other mark, and goes on at half the pace.
static void extend_timeline(struct run *run)
{
    if (run->marks == MAX_MARKS) {
        run->marks /= 2;
        run->mark_period *= 2;
        for (size_t i = 0; i < run->marks; i++)
            run->timeline[i] = run->timeline[2 * i];
    }
    const struct mark *mark = &run->timeline[run->marks];
    run->timeline[run->marks++] = mark_now(run);
    if (run->marks > 1 && mark->relay_memory) {
        progress_clear();
        log_info("%" PRId64 " s: %" PRIu64 " batches, and the relay holds %.1f MiB",
                 (mark->time - run->begun.time) / SECOND, mark->balance.sent,
                 (double)mark->relay_memory / (1 << 20));
    }
}

// A scrape takes time. The schedule stands still meanwhile, or the next sends would be a bunch.
static void begin_measuring(struct run *run)
{
    micros paused = clock_now();
    int64_t done = run->settings->raw ? (int64_t)run->ledger.balance.completed
                                      : target_accepted(&run->target) - (int64_t)run->visitors.came;
    run->done_before = done < 0 ? 0 : (uint64_t)done;
    run->begun = mark_now(run);
    run->start += run->begun.time - paused;
    run->mark_period = (micros)run->settings->every * SECOND;
    if (run->settings->storm)
        feeders_start_storm(&run->feeders, run->begun.time);
}

static micros due_time(const struct run *run, const struct shipment *shipment)
{
    return run->start + (run->settings->flat_out ? 0 : shipment->draft.due);
}

static void ship(struct run *run, const struct shipment *shipment)
{
    bool measured = shipment->draft.due >= run->source->warm_up;
    if (measured && !run->begun.time)
        begin_measuring(run);
    micros now = clock_now();
    if (measured && now >= run->begun.time + (micros)run->marks * run->mark_period)
        extend_timeline(run);
    if (measured && !run->settings->flat_out)
        histogram_add(&run->lateness, now - due_time(run, shipment));
    if (measured)
        plain_offer(&run->sample, shipment->record, shipment->lasts);
    run->planned = shipment->draft.due - run->source->warm_up;
    feeders_send(&run->feeders, shipment, now, measured);
}

static bool send_all(struct run *run)
{
    prctl(PR_SET_TIMERSLACK, 1);
    const struct shipment *next = traffic_next(run->traffic);
    micros last_room = run->start = clock_now();
    while (next && is_well(run)) {
        for (int i = 0;
             i < SENDS_AT_ONCE && next && due_time(run, next) <= clock_now() && has_room(run);
             i++) {
            ship(run, next);
            next = traffic_next(run->traffic);
        }
        micros now = clock_now();
        visitors_admit(&run->visitors, now - run->start);
        bool room = has_room(run);
        run->held_back |= !room;
        last_room = room ? now : last_room;
        if (now - last_room > 2 * patience(run))
            return error_set(&run->error, "the relay has stopped reading");
        progress_show("Sending batches", run->ledger.balance.sent, run->source->batches);
        turn(run, !next ? now : room ? due_time(run, next) : INT64_MAX);
    }
    run->sent = mark_now(run);
    return is_well(run);
}

static void await_acceptance(struct run *run)
{
    int64_t accepted, sent = (int64_t)(run->ledger.balance.sent + run->visitors.came);
    micros deadline = clock_now() + patience(run);
    do {
        linger(run, SCRAPE_PERIOD);
        accepted = target_accepted(&run->target);
    } while (accepted < sent && is_well(run) && clock_now() < deadline);
    if (accepted < 0 && is_well(run))
        error_format(&run->error, "the relay's /metrics gave no count of accepted batches");
    run->unaccepted = (uint64_t)llabs(sent - accepted);
}

static bool drain(struct run *run)
{
    while (is_well(run) && (ledger_open_count(&run->ledger) || run->visitors.present))
        turn(run, INT64_MAX);
    if (!run->settings->raw)
        await_acceptance(run);
    run->ended = mark_now(run);
    while (is_well(run) && !feeders_all_up(&run->feeders))
        turn(run, INT64_MAX);
    micros deadline = clock_now() + patience(run);
    do
        linger(run, LINGER);
    while (run->owed && sketch_excess(run->owed, run->subscribers.heard) && is_well(run) &&
           clock_now() < deadline);
    run->peak_memory = target_memory(&run->target, true);
    ledger_close(&run->ledger);
    return is_well(run);
}

// On the relay's core, right after it.
static bool time_plain_stack(struct run *run)
{
    const struct balance *from = &run->begun.balance, *to = &run->ended.balance;
    cores_take_last();
    return plain_measure(
        &run->sample, (double)(to->sent_bytes - from->sent_bytes) / (double)(to->sent - from->sent),
        &run->plain, &run->error);
}

bool run_execute(struct run *run, const struct settings *settings)
{
    run->settings = settings;
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    bool done =
        prepare(run) && connect_all(run) && send_all(run) && drain(run) && time_plain_stack(run);
    progress_clear();
    crowd_hang_up(&run->feeders.crowd);
    crowd_hang_up(&run->subscribers.crowd);
    crowd_hang_up(&run->visitors.subscribers);
    return target_close(&run->target, !done && !interrupted, &run->error) && done;
}

void run_free(struct run *run)
{
    feeders_free(&run->feeders);
    visitors_free(&run->visitors);
    subscribers_free(&run->subscribers);
    plain_free(&run->sample);
    if (run->traffic) {
        traffic_free(run->traffic);
        ledger_free(&run->ledger);
    }
    if (run->owed)
        sketch_free(run->owed);
    if (run->source) {
        fleet_free(&run->fleet);
        run->source->free(run->source);
    }
}
