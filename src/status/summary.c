#include "status/summary.h"

#include <pthread.h>

#include "status/history.h"
#include "status/rows.h"

struct summary {
    struct relay *relay;
    size_t shard_count;
    micros started;
    atomic_bool draining;
    pthread_mutex_t lock; // of the rest
    struct key key;
    struct history history;
};

struct summary *summary_new(struct relay *relay, size_t shard_count)
{
    struct summary *summary = memory_new(sizeof *summary);
    *summary = (struct summary){relay, shard_count, clock_now(), .lock = PTHREAD_MUTEX_INITIALIZER};
    summary_sample(summary);
    return summary;
}

void summary_free(struct summary *summary)
{
    free(summary);
}

void summary_sample(struct summary *summary)
{
    struct counters counters = {0};
    relay_count(summary->relay, &counters);
    micros now = clock_now();
    pthread_mutex_lock(&summary->lock);
    history_record(&summary->history, &counters, now);
    pthread_mutex_unlock(&summary->lock);
}

void summary_set_key(struct summary *summary, const struct key *key)
{
    pthread_mutex_lock(&summary->lock);
    summary->key = *key;
    pthread_mutex_unlock(&summary->lock);
}

void summary_set_draining(struct summary *summary, bool draining)
{
    summary->draining = draining;
}

bool summary_is_draining(struct summary *summary)
{
    return summary->draining;
}

static json_t *sessions_by_role(const struct counters *counters)
{
    json_t *sessions = json_object();
    for (enum role role = ROLE_FEEDER; role < ROLE_END; role++)
        json_object_set_new(sessions, role_name(role),
                            json_integer((json_int_t)counter_get(&counters->sessions[role])));
    return sessions;
}

json_t *summary_json(struct summary *summary, bool with_history)
{
    struct counters counters = {0};
    relay_count(summary->relay, &counters);
    pthread_mutex_lock(&summary->lock);
    struct key key = summary->key;
    struct history history = summary->history;
    pthread_mutex_unlock(&summary->lock);

    json_t *object =
        json_pack("{ss ss ss so sI so sI sI}", "state", summary->draining ? "draining" : "ready",
                  "key", key_text(&key).text, "version", TALLYHO_VERSION, "uptime_s",
                  json_seconds(clock_now() - summary->started), "shards",
                  (json_int_t)summary->shard_count, "sessions", sessions_by_role(&counters),
                  "receivers", (json_int_t)counter_get(counters.receivers), "backlog_bytes",
                  (json_int_t)relay_backlog(summary->relay));
    history_put_latest(&history, object);
    if (with_history) {
        json_object_set_new(object, "history", json_object());
        history_put_series(&history, json_object_get(object, "history"));
    }
    return object;
}
