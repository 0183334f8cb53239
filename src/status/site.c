#include "status/site.h"

#include <pthread.h>

#include "base/text.h"
#include "status/assets.h"
#include "status/roll.h"

// However many people look, the shards are asked no more often than this.
#define FRESH_FOR (SECOND / 2)
#define MAP_LIFE_PER_BYTE ((micros)25)

struct kept_text {
    struct buffer text;
    micros until;
};

struct status_site {
    struct relay *relay;
    struct summary *summary;
    pthread_mutex_t lock; // of the rest
    struct roll *roll;
    struct census readers;
    micros readers_taken_at;
    struct kept_text status, map;
};

struct status_site *site_new(struct relay *relay, struct summary *summary)
{
    struct status_site *site = memory_new(sizeof *site);
    *site = (struct status_site){relay, summary, PTHREAD_MUTEX_INITIALIZER};
    return site;
}

void site_free(struct status_site *site)
{
    roll_free(site->roll);
    census_free(&site->readers);
    buffer_free(&site->status.text);
    buffer_free(&site->map.text);
    free(site);
}

static struct roll *current_roll(struct status_site *site)
{
    if (!site->roll || roll_is_stale(site->roll, clock_now())) {
        struct census census = {.with_receivers = true};
        roll_free(site->roll);
        relay_take_census(site->relay, &census);
        site->roll = roll_new(&census, clock_now());
    }
    return site->roll;
}

// Oldest first.
static const struct session_row *current_readers(struct status_site *site, size_t *count)
{
    struct census *readers = &site->readers;
    if (clock_now() - site->readers_taken_at >= FRESH_FOR) {
        census_free(readers);
        readers->roles = READER_ROLES;
        relay_take_census(site->relay, readers);
        site->readers_taken_at = clock_now();
        sessions_oldest_first(readers, count);
    }
    return census_sessions(readers, count);
}

typedef void endpoint_writer(struct status_site *site, const struct roll_query *query,
                             struct buffer *out);

static void put_status(struct status_site *site, const struct roll_query *query, struct buffer *out)
{
    (void)query;
    if (clock_now() >= site->status.until) {
        site->status.text.size = 0;
        json_put(&site->status.text, summary_json(site->summary, true));
        site->status.until = clock_now() + FRESH_FOR / 2;
    }
    buffer_put(out, site->status.text.data, site->status.text.size);
}

static void put_map(struct status_site *site, const struct roll_query *query, struct buffer *out)
{
    (void)query;
    if (clock_now() >= site->map.until) {
        site->map.text.size = 0;
        roll_put_map(current_roll(site), &site->map.text);
        site->map.until = clock_now() + FRESH_FOR + (micros)site->map.text.size * MAP_LIFE_PER_BYTE;
    }
    buffer_put(out, site->map.text.data, site->map.text.size);
}

static void put_receivers(struct status_site *site, const struct roll_query *query,
                          struct buffer *out)
{
    roll_put_page(current_roll(site), query, out);
}

static void put_readers(struct status_site *site, const struct roll_query *query, bool links,
                        struct buffer *out)
{
    size_t count, matched = 0;
    const struct session_row *rows = current_readers(site, &count);
    json_t *page = json_array();
    for (size_t i = 0; i < count; i++) {
        if (rows[i].framing == FRAMING_CAPTURE || (rows[i].peer.role == ROLE_RELAY) != links)
            continue;
        if (matched++ >= query->offset && json_array_size(page) < query->limit)
            json_array_append_new(page, session_public_json(&rows[i], site->readers_taken_at));
    }
    json_put(out, json_pack("{so sI sI sI}", links ? "links" : "subscribers", page, "total",
                            (json_int_t)matched, "matched", (json_int_t)matched, "offset",
                            (json_int_t)query->offset));
}

static void put_links(struct status_site *site, const struct roll_query *query, struct buffer *out)
{
    put_readers(site, query, true, out);
}

static void put_subscribers(struct status_site *site, const struct roll_query *query,
                            struct buffer *out)
{
    put_readers(site, query, false, out);
}

static const struct {
    const char *path;
    endpoint_writer *put;
} ENDPOINTS[] = {
    {"/api/status", put_status},           {"/api/map", put_map},
    {"/api/receivers", put_receivers},     {"/api/links", put_links},
    {"/api/subscribers", put_subscribers},
};

static const char *parameter(const struct http_request *request, const char *name,
                             const char *otherwise)
{
    const char *value = http_argument(request, name);
    return value && *value ? value : otherwise;
}

static bool parse_count(const struct http_request *request, const char *name, size_t most,
                        size_t *count, struct error *error)
{
    const char *text = parameter(request, name, NULL);
    uint64_t number = *count;
    if (text && !text_to_number(text, 0, most, &number, error))
        return error_set(error, "%s: it must be a whole number from 0 to %zu", name, most);
    *count = number;
    return true;
}

// No error quotes the request, which may be any bytes.
static bool parse_query(const struct http_request *request, struct roll_query *query,
                        struct error *error)
{
    const char *order = parameter(request, "order", "asc");
    *query = (struct roll_query){parameter(request, "q", ""), .limit = SITE_DEFAULT_PAGE,
                                 .descending = strcmp(order, "desc") == 0};
    if (strlen(query->text) > SITE_MAX_SEARCH)
        return error_set(error, "q: it is over %d bytes long", SITE_MAX_SEARCH);
    if (!query->descending && strcmp(order, "asc") != 0)
        return error_set(error, "order: it must be asc or desc");
    if (!roll_order_parse(parameter(request, "sort", "key"), &query->order, error))
        return error_set(error, "sort: %s", error->text);
    return parse_count(request, "offset", INT32_MAX, &query->offset, error) &&
           parse_count(request, "limit", SITE_MAX_PAGE, &query->limit, error);
}

static void answer_endpoint(struct status_site *site, endpoint_writer *put,
                            const struct http_request *request, struct http_reply *reply)
{
    struct roll_query query;
    struct error error;
    *reply = (struct http_reply){200, "application/json"};
    if (!parse_query(request, &query, &error)) {
        reply->status = 400;
        json_put(&reply->body, json_pack("{ss}", "error", error.text));
        return;
    }
    pthread_mutex_lock(&site->lock);
    put(site, &query, &reply->body);
    pthread_mutex_unlock(&site->lock);
}

void site_answer(void *context, const struct http_request *request, struct http_reply *reply)
{
    const char *path = strcmp(request->path, "/") == 0 ? "/index.html" : request->path;
    for (const struct asset *asset = ASSETS; asset->path; asset++) {
        if (strcmp(path, asset->path) == 0) {
            *reply = (struct http_reply){200, asset->type};
            buffer_put(&reply->body, asset->content.data, asset->content.size);
        }
    }
    for (size_t i = 0; i < COUNT(ENDPOINTS); i++) {
        if (strcmp(path, ENDPOINTS[i].path) == 0)
            answer_endpoint(context, ENDPOINTS[i].put, request, reply);
    }
}
