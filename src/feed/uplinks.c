#include "feed/uplinks.h"

#include <inttypes.h>

#include "base/log.h"

#define INFO_LIFETIME (600 * SECOND)

static struct address_text place_of(const struct uplink *link)
{
    return endpoint_text(&link->slot->relay.contact.endpoint);
}

static void sign_info(struct uplinks *uplinks, micros now)
{
    const struct roster *roster = uplinks->roster;
    struct key chosen[ROSTER_MAX_SLOTS];
    struct receiver_info info = uplinks->info;
    info.issued_ms = cache_issue(uplinks->cache, roster, (uint64_t)clock_unix() / MILLISECOND);
    info.relays = chosen;
    for (size_t i = 0; i < roster->slot_count; i++) {
        if (roster->slots[i].kind)
            chosen[info.relay_count++] = roster->slots[i].relay.contact.key;
        uplinks->links[i].described = false;
    }
    uplinks->signed_info.size = 0;
    receiver_info_encode(&uplinks->signed_info, &info, uplinks->identity);
    uplinks->info_expires = now + INFO_LIFETIME;
}

static void describe(struct uplink *link)
{
    if (link->client && !link->described)
        link->described = client_send(link->client, buffer_span(&link->uplinks->signed_info));
}

static void on_welcomed(void *context)
{
    struct uplink *link = context;
    log_info("feeding %srelay %s", link->slot->kind == SLOT_HOME ? "home " : "",
             place_of(link).text);
    roster_welcomed(link->slot, client_peer(link->client), clock_now());
    link->limited = link->described = false;
    describe(link);
}

static void obey_limit(struct uplink *link, struct rate_limit limit)
{
    struct bucket before = link->allowance;
    link->allowance = bucket_full(limit.bytes_per_s, limit.burst, clock_now());
    if (link->limited) {
        link->allowance.tokens = before.tokens;
        link->allowance.filled_at = before.filled_at;
    }
    link->limited = limit.bytes_per_s != UINT32_MAX;
}

// Of the hints that one wake-up brings, only the latest count: a flood of them costs little.
static void on_received(void *context, struct span records)
{
    struct uplink *link = context;
    struct hints latest = {0}, hints;
    struct redirect redirect;
    struct rate_limit limit;
    for (struct record record; record_next(&records, &record);) {
        if (record.kind == RECORD_RATE_LIMIT && rate_limit_decode(record.body, &limit))
            obey_limit(link, limit);
        else if (record.kind == RECORD_RELAY_LIST && relay_list_decode(record.body, &hints))
            latest = hints;
        else if (record.kind == RECORD_REDIRECT && redirect_decode(record.body, &redirect))
            latest = redirect.hints.count ? redirect.hints : latest;
    }
    if (latest.count)
        roster_learn(link->uplinks->roster, link->slot, latest);
}

static void on_lost(void *context, const struct connection_end *end, micros wait);

static void follow_slot(struct uplink *link)
{
    static const struct client_handlers handlers = {on_welcomed, on_received, on_lost};
    struct uplinks *uplinks = link->uplinks;
    struct slot *slot = link->slot;
    if (link->turn == slot->turn)
        return;
    client_free(link->client);
    *link = (struct uplink){uplinks, slot, slot->turn};
    struct client_settings settings = {slot->relay.contact, uplinks->identity, ROLE_FEEDER,
                                       .public_only = slot->relay.public_only};
    if (slot->kind)
        link->client = client_new(uplinks->loop, &settings, &handlers, link);
    uplinks->info_expires = 0;
}

static void on_lost(void *context, const struct connection_end *end, micros wait)
{
    struct uplink *link = context;
    roster_lost(link->uplinks->roster, link->slot, end->redirected, wait, clock_now());
    if (link->slot->kind)
        client_log_loss(&link->slot->relay.contact, end, wait);
    follow_slot(link);
}

void uplinks_tick(struct uplinks *uplinks, micros now)
{
    size_t count = uplinks->roster->slot_count;
    roster_tick(uplinks->roster, now);
    for (size_t i = 0; i < count; i++)
        follow_slot(&uplinks->links[i]);
    if (now >= uplinks->info_expires)
        sign_info(uplinks, now);
    for (size_t i = 0; i < count; i++)
        describe(&uplinks->links[i]);
}

void uplinks_init(struct uplinks *uplinks, uv_loop_t *loop, const struct identity *identity,
                  struct roster *roster, struct cache *cache, const struct receiver_info *info)
{
    *uplinks = (struct uplinks){loop, identity, roster, cache, .info = *info};
    for (size_t i = 0; i < roster->slot_count; i++)
        uplinks->links[i] = (struct uplink){uplinks, &roster->slots[i]};
    uplinks_tick(uplinks, clock_now());
}

void uplinks_free(struct uplinks *uplinks)
{
    for (size_t i = 0; i < uplinks->roster->slot_count; i++)
        client_free(uplinks->links[i].client);
    buffer_free(&uplinks->signed_info);
}

void uplinks_set_clock(struct uplinks *uplinks, uint8_t clock)
{
    if (clock == uplinks->info.clock)
        return;
    uplinks->info.clock = clock;
    sign_info(uplinks, clock_now());
}

static void send_batch(struct uplink *link, struct span batch, micros now)
{
    size_t size = batch.size + FRAME_OVERHEAD;
    describe(link);
    if (!link->slot->up) {
        link->missed++;
    } else if (link->limited && !bucket_take(&link->allowance, size, now)) {
        link->over_limit++;
    } else if (!client_send(link->client, batch)) {
        link->stuck++;
    } else {
        link->sent++;
        link->sent_bytes += size;
    }
}

void uplinks_send(struct uplinks *uplinks, struct span batch, micros now)
{
    for (size_t i = 0; i < uplinks->roster->slot_count; i++) {
        if (uplinks->links[i].client)
            send_batch(&uplinks->links[i], batch, now);
    }
}

static void report_unsent(struct buffer *out, uint64_t count, const char *why)
{
    if (count)
        buffer_printf(out, ", %" PRIu64 " not sent %s", count, why);
}

void uplinks_report(struct uplinks *uplinks, struct buffer *out)
{
    for (size_t i = 0; i < uplinks->roster->slot_count; i++) {
        struct uplink *link = &uplinks->links[i];
        if (!link->client)
            continue;
        buffer_printf(out, "; %s%s: %" PRIu64 " batch%s (%.0f kB)", place_of(link).text,
                      link->slot->up ? "" : " is down", link->sent, link->sent == 1 ? "" : "es",
                      (double)link->sent_bytes / 1000);
        report_unsent(out, link->missed, "while it was down");
        report_unsent(out, link->over_limit, "for its rate limit");
        report_unsent(out, link->stuck, "as it is not reading");
        link->sent = link->sent_bytes = link->missed = link->over_limit = link->stuck = 0;
    }
}
