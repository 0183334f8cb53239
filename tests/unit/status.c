#include "status/history.h"
#include "status/rows.h"
#include "support.h"

static struct history history;
static struct counters counters;

static json_t *latest(void)
{
    json_t *object = json_object();
    history_put_latest(&history, object);
    return object;
}

static double number(json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

Test(history, rates_and_quantiles_are_those_of_the_last_sample)
{
    counter_add(counters.receptions_total, 5000);
    counters_observe_latency(&counters, MINUTE);
    history_record(&history, &counters, SECOND);
    counter_add(counters.receptions_total, 300);
    for (int i = 0; i < 100; i++)
        counters_observe_latency(&counters, i < 98 ? 1500 : 100 * MILLISECOND);
    history_record(&history, &counters, 3 * SECOND);
    json_t *busy = latest();
    cr_assert_eq(number(busy, "receptions_per_s"), 150);
    cr_assert_float_eq(number(busy, "latency_p50_ms"), 1.51, 0.001);
    cr_assert_eq(number(busy, "latency_p99_ms"), 96);
    history_record(&history, &counters, 4 * SECOND);
    json_t *idle = latest();
    cr_assert(json_is_null(json_object_get(idle, "latency_p50_ms")));
    json_decref(busy);
    json_decref(idle);
}

Test(history, it_keeps_the_last_five_minutes_oldest_first)
{
    for (int second = 1; second <= 1000; second++) {
        counter_add(counters.sent_bytes_total, second);
        history_record(&history, &counters, second * SECOND);
    }
    json_t *object = json_object();
    history_put_series(&history, object);
    json_t *sent = json_object_get(object, "sent_bytes_per_s");
    cr_assert_eq(json_array_size(sent), HISTORY_LENGTH);
    for (size_t i = 0; i < HISTORY_LENGTH; i++)
        cr_assert_eq(json_number_value(json_array_get(sent, i)), 701 + i);
    json_decref(object);
}

Test(rows, a_receiver_that_falls_silent_loses_its_rate_and_then_stops_arriving)
{
    struct receiver_row row = {.tally = {.last_batch = HOUR, .batches = 1, .rate = 600}};
    cr_assert_eq(receiver_rate(&row, HOUR + 2 * SECOND), 600);
    cr_assert_eq(receiver_rate(&row, HOUR + 30 * SECOND), 0);
    cr_assert(receiver_is_arriving(&row, HOUR + 59 * SECOND));
    cr_assert_not(receiver_is_arriving(&row, HOUR + MINUTE));
}
