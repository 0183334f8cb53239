#include "sub/subscriber.h"

#include <inttypes.h>

#include "base/log.h"
#include "client/client.h"
#include "sub/findings.h"

#define KEEP_ALIVE_AFTER (30 * SECOND)

struct subscriber {
    const struct subscription *subscription;
    struct output *output;
    struct error *error;
    uv_loop_t loop;
    struct checker *checker;
    struct findings findings;
    struct log_limit log_limit;
    bool was_welcomed, failed;
};

static void log_fault(struct subscriber *subscriber, const struct checked *checked)
{
    const char *fault = checked->verdict == VERDICT_INVALID ? "a bad signature"
                        : checked->verdict == VERDICT_FORK  ? "a fork"
                        : checked->broken                   ? "a broken chain"
                        : checked->skipped                  ? "a gap"
                                                            : NULL;
    if (!fault || !log_limit_allows(&subscriber->log_limit, clock_now()))
        return;
    if (checked->form.key)
        log_warning("%s at sequence %" PRIu64 " of %s", fault, checked->form.sequence,
                    key_text(checked->form.key).text);
    else
        log_warning("a signed record that is too short to hold a signature");
}

static void on_received(void *context, struct span records)
{
    struct subscriber *subscriber = context;
    struct capture_entry entries[CHECKER_GROUP];
    struct checked results[CHECKER_GROUP];
    uint64_t arrival_us = (uint64_t)clock_unix();
    for (size_t count; (count = checker_gather(&records, arrival_us, entries, CHECKER_GROUP));) {
        checker_check(subscriber->checker, entries, count, results);
        for (size_t i = 0; i < count; i++) {
            struct findings found = findings_of(&results[i]);
            findings_add(&subscriber->findings, &found);
            log_fault(subscriber, &results[i]);
            output_put(subscriber->output, &entries[i], &results[i]);
        }
    }
    if (!output_flush(subscriber->output))
        uv_stop(&subscriber->loop);
}

static void on_welcomed(void *context)
{
    struct subscriber *subscriber = context;
    subscriber->was_welcomed = true;
    log_info("subscribed to relay %s",
             endpoint_text(&subscriber->subscription->relay.endpoint).text);
}

// NULL for a Goodbye that trying again may get past.
static const char *cure_for(uint8_t goodbye, const struct subscribe *subscribe)
{
    if (goodbye == GOODBYE_REFUSED && subscribe->streams & STREAM_RAW)
        return "it keeps the raw stream for its own machine and for keys in its --accept-raw; "
               "ask for --streams dedup, or pass such a --key";
    if (goodbye == GOODBYE_REFUSED)
        return "its operator does not admit this address or key";
    if (goodbye == GOODBYE_PROTOCOL)
        return "it rejects the subscription; check --region";
    return goodbye == GOODBYE_VERSION ? "it does not speak wire version 1" : NULL;
}

static void on_lost(void *context, const struct connection_end *end, micros wait)
{
    struct subscriber *subscriber = context;
    const struct subscription *subscription = subscriber->subscription;
    const char *cure = cure_for(end->goodbye, &subscription->subscribe);
    if (subscriber->was_welcomed || !cure) {
        client_log_loss(&subscription->relay, end, wait);
        return;
    }
    error_format(subscriber->error, "relay %s refused us: %s",
                 endpoint_text(&subscription->relay.endpoint).text, cure);
    subscriber->failed = true;
    uv_stop(&subscriber->loop);
}

static void on_tick(void *context)
{
    struct subscriber *subscriber = context;
    struct output *output = subscriber->output;
    if (output->format->put_keep_alive && clock_now() - output->written_at >= KEEP_ALIVE_AFTER)
        output->format->put_keep_alive(&output->waiting);
    if (!output_flush(output))
        uv_stop(&subscriber->loop);
}

static void on_time_up(void *context)
{
    struct subscriber *subscriber = context;
    subscriber->failed = !subscriber->was_welcomed;
    error_format(subscriber->error, "the time is up, and the relay was never reached");
    uv_stop(&subscriber->loop);
}

static void log_findings(const struct findings *findings)
{
    struct buffer words = {0};
    findings_describe(findings, &words);
    log_info("received %s", (char *)words.data);
    buffer_free(&words);
}

bool subscriber_run(const struct subscription *subscription, struct output *output,
                    struct error *error)
{
    static const struct client_handlers handlers = {on_welcomed, on_received, on_lost};
    struct subscriber subscriber = {subscription, output, error, .checker = checker_new()};
    uv_loop_t *loop = &subscriber.loop;
    loop_init(loop);
    struct client_settings settings = {subscription->relay, subscription->identity, ROLE_SUBSCRIBER,
                                       &subscription->subscribe};
    struct client *client = client_new(loop, &settings, &handlers, &subscriber);
    struct timer *tick = timer_new(loop, on_tick, &subscriber);
    struct timer *time_up = timer_new(loop, on_time_up, &subscriber);
    timer_every(tick, SECOND);
    if (subscription->duration)
        timer_once(time_up, subscription->duration);

    loop_run_until_signal(loop);

    if (subscriber.was_welcomed)
        log_findings(&subscriber.findings);
    timer_free(time_up);
    timer_free(tick);
    client_free(client);
    loop_finish(loop);
    checker_free(subscriber.checker);
    return !subscriber.failed;
}
