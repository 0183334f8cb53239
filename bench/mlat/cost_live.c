#include <signal.h>
#include <sodium.h>
#include <unistd.h>

#include "../harness/cores.h"
#include "../harness/target.h"
#include "base/file.h"
#include "client/capture_reader.h"
#include "client/client.h"
#include "cost.h"

#define PACE (2 * MILLISECOND)
#define TIME_TO_CONNECT SECOND

struct player {
    const struct workload *workload;
    struct cost *cost;
    uv_loop_t loop;
    struct client *link;
    struct timer *timer;
    struct capture_reader reader;
    struct capture_entry next;
    bool has_next;
    micros start; // the Unix time of the sky's second 0
};

static void send_due(void *context)
{
    struct player *player = context;
    micros due = clock_unix() - player->start + player->workload->sky->plan.start;
    while (player->has_next && (micros)player->next.arrival_us <= due &&
           client_send(player->link, record_whole(player->next.record)))
        player->has_next = capture_reader_next(&player->reader, &player->next, 1);
    if (!player->has_next)
        uv_stop(&player->loop);
}

static void on_welcomed(void *context)
{
    struct player *player = context;
    player->start = clock_unix() + TIME_TO_CONNECT;
    timer_every(player->timer, PACE);
}

static void on_received(void *context, struct span records)
{
    struct player *player = context;
    struct form form;
    struct positions positions;
    for (struct record record; record_next(&records, &record);) {
        if (!form_decode(record, &form) || !positions_decode(&form, &positions))
            continue;
        for (size_t i = 0; i < positions.count; i++) {
            struct fix fix = positions_fix(&positions, i);
            score_sky_fix(&player->cost->score, player->workload->sky, player->start, &fix,
                          clock_unix());
        }
    }
}

static void on_lost(void *context, const struct connection_end *end, micros wait)
{
    (void)end;
    (void)wait;
    uv_stop(&((struct player *)context)->loop);
}

static bool play(struct player *player, const struct client_settings *link, struct error *error)
{
    static const struct client_handlers HANDLERS = {on_welcomed, on_received, on_lost};
    if (!capture_reader_open(&player->reader, player->workload->capture, error))
        return false;
    player->has_next = capture_reader_next(&player->reader, &player->next, 1);
    loop_init(&player->loop);
    player->link = client_new(&player->loop, link, &HANDLERS, player);
    player->timer = timer_new(&player->loop, send_due, player);
    loop_run_until_signal(&player->loop);
    timer_free(player->timer);
    client_free(player->link);
    loop_finish(&player->loop);
    capture_reader_close(&player->reader);
    return !player->has_next || error_set(error, "the link ended before the capture did");
}

static bool run_engine(struct player *player, const struct target *relay, const uint8_t *seed,
                       const struct identity *identity, struct error *error)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/engine", relay->folder);
    struct key secret;
    memcpy(&secret, seed, sizeof secret);
    if (!file_create(path, span_of_text(key_text(&secret).text), error))
        return false;
    struct contact_text contact = contact_text(&relay->contact);
    const char *arguments[] = {
        player->workload->program, "mlat", "--key", path, "--relay", contact.text, NULL,
    };
    pid_t pid = cost_start(arguments, STDOUT_FILENO, error);
    if (pid < 0)
        return false;
    bool played =
        play(player, &(struct client_settings){relay->contact, identity, ROLE_RELAY}, error);
    cost_note_memory(pid, player->cost);
    kill(pid, SIGTERM);
    return cost_finish(pid, player->cost, error) && played;
}

bool cost_of_live(const struct workload *workload, struct cost *cost, struct error *error)
{
    uint8_t seed[KEY_SIZE];
    randombytes_buf(seed, sizeof seed);
    struct identity link, engine;
    identity_generate(&link);
    identity_from_seed(&engine, seed);
    char flag[64], *flags[] = {flag};
    snprintf(flag, sizeof flag, "--accept-mlat=%s", key_text(&engine.key).text);
    struct settings settings = {.link = true,
                                .shards = 1,
                                .program = (char *)workload->program,
                                .relay_flags = {flags, COUNT(flags)}};
    struct target relay;
    cores_init();
    bool ran = target_open(&relay, &settings, &link.key, error) &&
               run_engine(&(struct player){workload, cost}, &relay, seed, &link, error);
    return target_close(&relay, !ran, error) && ran;
}
