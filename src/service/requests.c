#include "service/requests.h"

#include "base/log.h"
#include "base/text.h"
#include "service/changes.h"
#include "status/roll.h"

enum { DEFAULT_DRAIN_SECONDS = 30, EVERY_ROLE = READER_ROLES | 1 << ROLE_FEEDER };

static enum outcome done(struct request *request, json_t *reply)
{
    json_put(&request->reply, reply);
    return OUTCOME_DONE;
}

static json_t *list_sessions(const struct census *census)
{
    size_t count;
    const struct session_row *rows = sessions_oldest_first(census, &count);
    json_t *list = json_array();
    micros now = clock_now();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, session_private_json(&rows[i], now));
    return list;
}

static json_t *list_upstreams_down(const struct policy *policy, const struct census *links)
{
    size_t count;
    const struct session_row *rows = census_sessions(links, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < policy->upstreams.count; i++) {
        const struct contact *upstream = &policy->upstreams.items[i];
        bool up = key_equal(&upstream->key, &policy->keyring.identities[0].key);
        for (size_t row = 0; row < count; row++)
            up |= rows[row].dialled && key_equal(&upstream->key, &rows[row].peer.key);
        if (!up)
            json_array_append_new(list, json_string(endpoint_text(&upstream->endpoint).text));
    }
    return list;
}

static enum outcome answer_status(struct request *request)
{
    struct service *service = request->service;
    struct census links = {.roles = 1 << ROLE_RELAY};
    relay_take_census(service->relay, &links);
    json_t *status = summary_json(service->summary, false);
    json_object_set_new(status, "upstreams_down", list_upstreams_down(service->policy, &links));
    json_object_set_new(status, "links", list_sessions(&links));
    census_free(&links);
    return done(request, status);
}

static enum outcome answer_receivers(struct request *request)
{
    struct census census = {.with_receivers = true};
    relay_take_census(request->service->relay, &census);
    struct roll *roll = roll_new(&census, clock_now());
    roll_put_page(roll, &(struct roll_query){request->argument ?: "", .limit = SIZE_MAX},
                  &request->reply);
    roll_free(roll);
    return OUTCOME_DONE;
}

static enum outcome answer_receiver(struct request *request)
{
    struct key key;
    if (!key_parse(request->argument, &key, &request->error))
        return OUTCOME_MISUSED;
    struct census census = {EVERY_ROLE, .with_receivers = true, .only = &key};
    relay_take_census(request->service->relay, &census);
    size_t known;
    const struct receiver_row *row = census_receivers(&census, &known);
    json_t *reply =
        receiver_private_json(&census, known ? row : &(struct receiver_row){key}, clock_now());
    json_object_set_new(reply, "sessions", list_sessions(&census));
    known += census.sessions.size;
    census_free(&census);
    if (known)
        return done(request, reply);
    json_decref(reply);
    error_format(&request->error,
                 key_set_has(&request->service->policy->banned_keys, &key)
                     ? "%s is banned"
                     : "%s is not connected, and has not been heard in the last day",
                 key_text(&key).text);
    return OUTCOME_FAILED;
}

static enum outcome answer_sessions(struct request *request)
{
    struct census census = {.roles = request->argument ? 0 : EVERY_ROLE};
    for (enum role role = ROLE_FEEDER; request->argument && role < ROLE_END; role++)
        census.roles |= (unsigned)(strcmp(request->argument, role_name(role)) == 0) << role;
    if (!census.roles) {
        error_format(&request->error, "'%s' is not feeder, subscriber, relay or mlat",
                     request->argument);
        return OUTCOME_MISUSED;
    }
    relay_take_census(request->service->relay, &census);
    json_t *list = list_sessions(&census);
    census_free(&census);
    return done(request,
                json_pack("{sI so}", "total", (json_int_t)json_array_size(list), "sessions", list));
}

static enum outcome answer_kick(struct request *request)
{
    struct target target;
    if (!target_parse(request->argument, &target, &request->error))
        return OUTCOME_MISUSED;
    size_t count =
        relay_kick(request->service->relay, target.is_key ? &target.key : NULL, &target.network);
    if (count)
        return done(request, json_pack("{ss sI}", "kicked", target_text(&target).text,
                                       "sessions_ended", (json_int_t)count));
    error_format(&request->error, "%s has no session", target_text(&target).text);
    return OUTCOME_FAILED;
}

static size_t count_sessions_of(struct relay *relay, const struct target *target)
{
    struct census census = {EVERY_ROLE};
    relay_take_census(relay, &census);
    size_t count, covered = 0;
    const struct session_row *rows = census_sessions(&census, &count);
    for (size_t i = 0; i < count; i++)
        covered += rows[i].framing != FRAMING_CAPTURE && target_covers(target, &rows[i].peer);
    census_free(&census);
    return covered;
}

static enum outcome answer_ban(struct request *request)
{
    struct target target;
    if (!target_parse(request->argument, &target, &request->error))
        return OUTCOME_MISUSED;
    size_t count = count_sessions_of(request->service->relay, &target);
    if (!change_ban(request->service, &target, true, &request->error))
        return OUTCOME_FAILED;
    return done(request, json_pack("{ss sI}", "banned", target_text(&target).text, "sessions_ended",
                                   (json_int_t)count));
}

static enum outcome answer_unban(struct request *request)
{
    struct target target;
    if (!target_parse(request->argument, &target, &request->error))
        return OUTCOME_MISUSED;
    if (!change_ban(request->service, &target, false, &request->error))
        return OUTCOME_FAILED;
    return done(request, json_pack("{ss}", "unbanned", target_text(&target).text));
}

static enum outcome answer_bans(struct request *request)
{
    const struct policy *policy = request->service->policy;
    json_t *list = json_array();
    for (size_t i = 0; i < policy->banned_networks.count; i++)
        json_array_append_new(list,
                              json_pack("{ss ss}", "kind", "network", "banned",
                                        network_text(&policy->banned_networks.items[i]).text));
    for (size_t i = 0; i < policy->banned_keys.count; i++)
        json_array_append_new(list, json_pack("{ss ss}", "kind", "key", "banned",
                                              key_text(&policy->banned_keys.items[i]).text));
    return done(request,
                json_pack("{sI so}", "total", (json_int_t)json_array_size(list), "bans", list));
}

static enum outcome answer_reload(struct request *request)
{
    json_t *unapplied = json_array();
    if (!change_settings(request->service, unapplied, &request->error)) {
        json_decref(unapplied);
        return OUTCOME_FAILED;
    }
    return done(request,
                json_pack("{sb ss so}", "reloaded", true, "key",
                          key_text(&request->service->policy->keyring.identities[0].key).text,
                          "needs_restart", unapplied));
}

static enum outcome answer_drain(struct request *request)
{
    uint64_t seconds = DEFAULT_DRAIN_SECONDS;
    if (request->argument &&
        !text_to_number(request->argument, 0, DAY / SECOND, &seconds, &request->error))
        return OUTCOME_MISUSED;
    change_to_draining(request->service, (micros)seconds * SECOND);
    return done(request, json_pack("{ss sI sI}", "state", "draining", "window_s",
                                   (json_int_t)seconds, "relays_advertised",
                                   (json_int_t)request->service->policy->advertised.count));
}

static enum outcome answer_undrain(struct request *request)
{
    change_to_ready(request->service);
    return done(request, json_pack("{ss}", "state", "ready"));
}

static enum outcome answer_capture(struct request *request)
{
    (void)request;
    return OUTCOME_CAPTURE;
}

static const struct kind {
    const char *name, *argument; // in brackets if it may be left out
    enum outcome (*answer)(struct request *request);
    bool logged;
} KINDS[] = {
    {"status", "", answer_status},
    {"receivers", "[TEXT]", answer_receivers},
    {"receiver", "KEY", answer_receiver},
    {"sessions", "[ROLE]", answer_sessions},
    {"bans", "", answer_bans},
    {"kick", "KEY|NETWORK", answer_kick, true},
    {"ban", "KEY|NETWORK", answer_ban, true},
    {"unban", "KEY|NETWORK", answer_unban, true},
    {"reload", "", answer_reload, true},
    {"drain", "[SECONDS]", answer_drain, true},
    {"undrain", "", answer_undrain, true},
    {"capture", "", answer_capture, true},
};

static bool takes(const struct kind *kind, size_t arguments)
{
    return arguments == (*kind->argument != 0) || (arguments == 0 && *kind->argument == '[');
}

static const struct kind *recognise(json_t *words, struct error *error)
{
    size_t count = json_array_size(words);
    if (!json_is_string(json_array_get(words, 0)) ||
        !json_is_string(json_array_get(words, count - 1))) {
        error_format(error, "a request is a JSON array of words");
        return NULL;
    }
    const char *name = json_string_value(json_array_get(words, 0));
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT(KINDS); kind++) {
        if (strcmp(name, kind->name) != 0)
            continue;
        error_format(error, "expected %s %s", name, *kind->argument ? kind->argument : "alone");
        return takes(kind, count - 1) ? kind : NULL;
    }
    error_format(error, "unknown request '%s'", name);
    return NULL;
}

static void log_request(const struct request *request, const struct kind *kind, const char *refusal)
{
    struct address_text from = address_text(&request->from);
    const struct log_field fields[] = {{"address", from.text},
                                       {"request", kind->name},
                                       {"argument", request->argument},
                                       {"detail", refusal}};
    if (kind->logged)
        log_event(refusal ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
                  refusal ? "operator request failed" : "operator", fields, COUNT(fields));
}

enum outcome request_answer(struct request *request, struct span body)
{
    json_t *words = json_loadb((const char *)body.data, body.size, 0, NULL);
    const struct kind *kind = recognise(words, &request->error);
    request->argument = json_string_value(json_array_get(words, 1));
    enum outcome outcome = OUTCOME_MISUSED;
    if (kind) {
        log_request(request, kind, NULL);
        outcome = kind->answer(request);
        if (outcome == OUTCOME_FAILED || outcome == OUTCOME_MISUSED)
            log_request(request, kind, request->error.text);
    }
    json_decref(words);
    return outcome;
}
