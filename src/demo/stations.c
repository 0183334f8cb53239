#include "demo/stations.h"

#include "base/memory.h"
#include "feed/batcher.h"

struct receiver {
    const struct station *station;
    struct identity identity;
    struct chain chain;
    struct client *client;
};

struct stations {
    const struct sky *sky;
    micros started;
    int64_t seconds_sent;
    struct transmissions sent;
    struct buffer observations, record;
    struct receiver all[];
};

static void on_welcomed(void *context)
{
    struct receiver *receiver = context;
    struct receiver_info info = station_info(receiver->station, clock_unix() / MILLISECOND);
    struct buffer record = {0};
    receiver_info_encode(&record, &info, &receiver->identity);
    client_send(receiver->client, buffer_span(&record));
    buffer_free(&record);
}

struct stations *stations_new(uv_loop_t *loop, const struct sky *sky, const struct contact *relay)
{
    static const struct client_handlers handlers = {on_welcomed};
    size_t count = sky->plan.station_count;
    struct stations *stations =
        memory_zeroed(1, sizeof *stations + count * sizeof(struct receiver));
    stations->sky = sky;
    stations->started = clock_now();
    for (size_t i = 0; i < count; i++) {
        struct receiver *receiver = &stations->all[i];
        *receiver = (struct receiver){&sky->stations[i], .chain = chain_new()};
        identity_generate(&receiver->identity);
        struct client_settings settings = {*relay, &receiver->identity, ROLE_FEEDER,
                                           .first_wait = (micros)i * MILLISECOND};
        receiver->client = client_new(loop, &settings, &handlers, receiver);
    }
    return stations;
}

void stations_free(struct stations *stations)
{
    if (!stations)
        return;
    for (size_t i = 0; i < stations->sky->plan.station_count; i++)
        client_free(stations->all[i].client);
    free(stations->sent.items);
    buffer_free(&stations->observations);
    buffer_free(&stations->record);
    free(stations);
}

static void publish(struct stations *stations, struct receiver *receiver)
{
    stations->observations.size = stations->record.size = 0;
    struct batch batch = {.wall_ms = (uint64_t)(clock_unix() / MILLISECOND)};
    batch.count = station_listen(receiver->station, &stations->sent,
                                 BATCHER_MAX_BODY - BATCH_OVERHEAD, &stations->observations);
    batch.observations = buffer_span(&stations->observations);
    if (batch.count == 0)
        return;
    batch_encode(&stations->record, RECORD_BATCH, &batch, &receiver->chain, &receiver->identity);
    client_send(receiver->client, buffer_span(&stations->record));
}

void stations_tick(struct stations *stations)
{
    int64_t seconds = (clock_now() - stations->started) / SECOND;
    if (seconds == stations->seconds_sent)
        return;
    stations->seconds_sent = seconds;
    sky_transmit(stations->sky, (double)seconds - 1, (double)seconds, &stations->sent);
    for (size_t i = 0; i < stations->sky->plan.station_count; i++)
        publish(stations, &stations->all[i]);
}

size_t stations_connected(const struct stations *stations)
{
    size_t connected = 0;
    for (size_t i = 0; i < stations->sky->plan.station_count; i++)
        connected += client_connection(stations->all[i].client) != NULL;
    return connected;
}
