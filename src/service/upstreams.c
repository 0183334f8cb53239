#include "service/upstreams.h"

#include "base/list.h"
#include "base/log.h"
#include "client/backoff.h"
#include "client/dial.h"

struct upstreams {
    uv_async_t departed; // first, so that closing it frees the whole
    struct relay *relay;
    struct list all;
    atomic_size_t wanted;
};

struct upstream {
    struct upstreams *upstreams;
    struct link in_all;
    struct contact contact;
    struct backoff backoff;
    struct timer *retry;
    struct dial *dial;
    bool adopted; // a shard holds its connection, and so a pointer to this
    bool unwanted;
    micros lasted, asked;
    atomic_bool has_departed;
};

static void free_upstream(struct upstream *upstream)
{
    list_remove(&upstream->upstreams->all, &upstream->in_all);
    dial_cancel(upstream->dial);
    timer_free(upstream->retry);
    free(upstream);
}

// On a shard's thread.
static void on_departure(void *context, const struct departure *departure)
{
    struct upstream *upstream = context;
    uv_async_t *departed = &upstream->upstreams->departed;
    upstream->lasted = departure->lasted;
    upstream->asked = departure->asked;
    upstream->has_departed = true;
    uv_async_send(departed);
}

static void take_departures(uv_async_t *handle)
{
    list_for_each (upstream, &((struct upstreams *)handle)->all, struct upstream, in_all) {
        if (!atomic_exchange(&upstream->has_departed, false))
            continue;
        upstream->adopted = false;
        if (upstream->unwanted)
            free_upstream(upstream);
        else
            timer_once(upstream->retry,
                       backoff_next(&upstream->backoff, upstream->lasted, upstream->asked));
    }
}

static void on_dialled(void *context, const struct dial_result *result)
{
    struct upstream *upstream = context;
    upstream->dial = NULL;
    if (result->descriptor < 0) {
        micros wait = backoff_next(&upstream->backoff, 0, 0);
        log_warning("cannot reach upstream %s: %s; trying again in %.0f s",
                    endpoint_text(&upstream->contact.endpoint).text, result->error.text,
                    (double)wait / SECOND);
        timer_once(upstream->retry, wait);
        return;
    }
    upstream->adopted = true;
    relay_adopt(upstream->upstreams->relay, &(struct arrival){
                                                .socket = result->descriptor,
                                                .address = result->peer,
                                                .port = upstream->contact.endpoint.port,
                                                .dialled = true,
                                                .upstream = upstream->contact,
                                                .departed = on_departure,
                                                .context = upstream,
                                            });
}

static void dial(void *context)
{
    struct upstream *upstream = context;
    upstream->dial =
        dial_start(upstream->upstreams->departed.loop,
                   &(struct dial_target){upstream->contact.endpoint}, on_dialled, upstream);
}

static void keep(struct upstreams *upstreams, const struct contact *contact)
{
    list_for_each (upstream, &upstreams->all, struct upstream, in_all) {
        if (contact_equal(&upstream->contact, contact)) {
            upstreams->wanted += upstream->unwanted;
            upstream->unwanted = false;
            return;
        }
    }
    struct upstream *upstream = memory_new(sizeof *upstream);
    *upstream = (struct upstream){.upstreams = upstreams, .contact = *contact};
    upstream->retry = timer_new(upstreams->departed.loop, dial, upstream);
    list_append(&upstreams->all, &upstream->in_all);
    upstreams->wanted++;
    dial(upstream);
}

void upstreams_follow(struct upstreams *upstreams, const struct policy *policy)
{
    // Passing over our own key lets every relay of a mesh have the same list.
    for (size_t i = 0; i < policy->upstreams.count; i++) {
        if (!key_equal(&policy->upstreams.items[i].key, &policy->keyring.identities[0].key))
            keep(upstreams, &policy->upstreams.items[i]);
    }
    list_for_each (upstream, &upstreams->all, struct upstream, in_all) {
        if (upstream->unwanted || contact_set_has(&policy->upstreams, &upstream->contact))
            continue;
        upstreams->wanted--;
        upstream->unwanted = true;
        if (!upstream->adopted)
            free_upstream(upstream);
    }
}

struct upstreams *upstreams_new(uv_loop_t *loop, struct relay *relay)
{
    struct upstreams *upstreams = memory_zeroed(1, sizeof *upstreams);
    upstreams->relay = relay;
    memory_require(uv_async_init(loop, &upstreams->departed, take_departures) == 0);
    return upstreams;
}

size_t upstreams_count(const struct upstreams *upstreams)
{
    return upstreams->wanted;
}

void upstreams_free(struct upstreams *upstreams)
{
    list_for_each (upstream, &upstreams->all, struct upstream, in_all)
        free_upstream(upstream);
    uv_close((uv_handle_t *)&upstreams->departed, loop_free_handle);
}
