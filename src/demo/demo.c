#include "demo/demo.h"

#include <unistd.h>

#include "base/file.h"
#include "demo/figures.h"
#include "demo/servers.h"
#include "demo/stations.h"

#define TICK (20 * MILLISECOND)
// Half-way between two rounds of batches.
#define FIRST_VIEW_AFTER (1500 * MILLISECOND)
// Long enough for most machines to have the relay listening; the client tries again if not.
#define RELAY_START (150 * MILLISECOND)

struct demo {
    const struct demo_settings *settings;
    struct error *error;
    bool failed, on_terminal;
    uv_loop_t loop;
    struct servers servers;
    struct sky *sky; // NULL until the relay is up
    struct stations *stations;
    struct figures figures;
    struct timer *tick;
    micros started;
    uint64_t views;
    int panel_height;
};

static void show(struct demo *demo, struct buffer *text)
{
    if (!file_write_all(STDOUT_FILENO, buffer_span(text))) {
        demo->failed = errno != EPIPE;
        error_format(demo->error, "cannot write the output: %m");
        uv_stop(&demo->loop);
    }
    buffer_free(text);
}

static void show_banner(struct demo *demo)
{
    const struct servers *servers = &demo->servers;
    struct contact_text relay = contact_text(&servers->relay);
    struct buffer text = {0};
    buffer_printf(&text,
                  "A relay is running on this machine, under a simulated sky. Ctrl-C stops it.\n"
                  "Its status page: http://%s/\n\n"
                  "Add your own receiver (its decoder's BEAST port):\n"
                  "  %s feed --source 127.0.0.1:30005 --home %s\n"
                  "Read the stream:\n"
                  "  %s sub --streams dedup %s\n"
                  "Decode it, in a readsb that passes nothing on to real networks:\n"
                  "  readsb --net-only --interactive --net-connector 127.0.0.1,%u,beast_in\n\n",
                  endpoint_text(&servers->page).text, program_invocation_name, relay.text,
                  program_invocation_name, relay.text, servers->beast.port);
    show(demo, &text);
}

// Drawn over the one before. Lines are cut at the terminal's edge, so that their count holds.
static void put_panel(struct demo *demo, struct buffer *text)
{
    if (demo->panel_height)
        buffer_printf(text, "\r\033[%dA\033[J", demo->panel_height);
    buffer_printf(text, "\033[?7l");
    figures_put_panel(&demo->figures, stations_connected(demo->stations), text);
    buffer_printf(text, "\033[?7h");
    demo->panel_height = 0;
    for (size_t i = 0; i < text->size; i++)
        demo->panel_height += text->data[i] == '\n';
}

static void on_tick(void *context)
{
    struct demo *demo = context;
    stations_tick(demo->stations);
    if (clock_now() < demo->started + FIRST_VIEW_AFTER + (micros)demo->views * SECOND)
        return;
    demo->views = (uint64_t)((clock_now() - demo->started - FIRST_VIEW_AFTER) / SECOND) + 1;
    struct buffer text = {0};
    if (demo->on_terminal)
        put_panel(demo, &text);
    else
        figures_put_line(&demo->figures, stations_connected(demo->stations), &text);
    show(demo, &text);
    if (demo->settings->seconds && demo->views >= demo->settings->seconds)
        uv_stop(&demo->loop);
}

static void on_welcomed(void *context)
{
    struct demo *demo = context;
    if (demo->sky)
        return;
    struct sky_plan plan = sky_default_plan(demo->settings->seed);
    plan.station_count = demo->settings->receivers;
    plan.flight_count = demo->settings->aircraft;
    plan.start = clock_unix();
    demo->started = clock_now();
    demo->sky = sky_new(&plan);
    demo->stations = stations_new(&demo->loop, demo->sky, &demo->servers.relay);
    figures_init(&demo->figures, demo->sky);
    demo->figures.viewed_at += FIRST_VIEW_AFTER - SECOND;
    timer_every(demo->tick, TICK);
    show_banner(demo);
    if (!servers_start_mlat(&demo->servers, &demo->loop, demo->error)) {
        demo->failed = true;
        uv_stop(&demo->loop);
    }
}

static void on_received(void *context, struct span records)
{
    figures_take(&((struct demo *)context)->figures, records);
}

// A terminal that is closed should leave no folder behind.
static void on_hang_up(int number)
{
    (void)number;
    raise(SIGTERM);
}

static void run_with_relay(struct demo *demo)
{
    static const struct client_handlers handlers = {on_welcomed, on_received};
    static const struct subscribe everything = {STREAM_RAW | STREAM_DEDUP | STREAM_POSITIONS};
    struct identity identity;
    identity_generate(&identity);
    struct client_settings settings = {demo->servers.relay, &identity, ROLE_SUBSCRIBER, &everything,
                                       .first_wait = RELAY_START};
    struct client *subscriber = client_new(&demo->loop, &settings, &handlers, demo);
    demo->tick = timer_new(&demo->loop, on_tick, demo);
    signal(SIGHUP, on_hang_up);
    loop_run_until_signal(&demo->loop);
    alarm(0); // the relay may take 5 s to stop
    timer_free(demo->tick);
    client_free(subscriber);
    stations_free(demo->stations);
    figures_free(&demo->figures);
    if (demo->sky)
        sky_free(demo->sky);
}

bool demo_run(const struct demo_settings *settings, struct error *error)
{
    struct demo demo = {settings, error, .on_terminal = isatty(STDOUT_FILENO)};
    loop_init(&demo.loop);
    demo.failed = !servers_start_relay(&demo.servers, &demo.loop, error);
    if (!demo.failed)
        run_with_relay(&demo);
    demo.failed |= !servers_stop(&demo.servers, error);
    loop_finish(&demo.loop);
    return !demo.failed;
}
