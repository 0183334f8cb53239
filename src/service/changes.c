#include "service/changes.h"

#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "service/admin.h"
#include "service/sockets.h"

// Takes over the bans.
static struct policy *policy_new(const struct settings *settings, const struct bans *bans)
{
    struct policy *policy = memory_copy(&settings->policy, sizeof *policy);
    policy->banned_keys = bans->keys;
    policy->banned_networks = bans->networks;
    return policy;
}

static void policy_free(struct policy *policy)
{
    if (policy)
        bans_free(&(struct bans){policy->banned_keys, policy->banned_networks});
    free(policy);
}

static void note_policy(struct service *service, struct policy *policy)
{
    struct service_figures *figures = &service->figures;
    policy_free(service->policy);
    service->policy = policy;
    counter_set(&figures->max_connections, policy->max_connections);
    counter_set(&figures->max_backlog_bytes, policy->max_backlog_bytes);
    counter_set(&figures->keys, policy->keyring.count);
    counter_set(&figures->banned_keys, policy->banned_keys.count);
    counter_set(&figures->banned_networks, policy->banned_networks.count);
}

static void enforce(struct service *service, struct policy *policy)
{
    relay_set_policy(service->relay, policy);
    upstreams_follow(service->upstreams, policy);
    summary_set_key(service->summary, &policy->keyring.identities[0].key);
    note_policy(service, policy);
}

bool changes_begin(struct service *service, struct error *error)
{
    struct bans bans = {0};
    bool loaded = bans_load(&bans, service->first->state, error);
    note_policy(service, policy_new(service->settings, &bans));
    return loaded;
}

static void release(struct service *service, struct settings *settings)
{
    if (settings == service->first) {
        settings_wipe_secrets(settings);
    } else {
        settings_free(settings);
        free(settings);
    }
}

void changes_end(struct service *service)
{
    policy_free(service->policy);
    release(service, service->settings);
}

static void note_unapplied(struct service *service, bool same, const char *name, json_t *unapplied)
{
    if (same)
        return;
    log_warning("%s has changed, which only a restart applies", name);
    counter_set(&service->figures.restart_needed, true);
    if (unapplied)
        json_array_append_new(unapplied, json_string(name));
}

static void list_unapplied(struct service *service, const struct settings *next, json_t *unapplied)
{
    const struct settings *first = service->first;
    counter_set(&service->figures.restart_needed, false);
    for (enum purpose purpose = 0; purpose < FOR_END; purpose++)
        note_unapplied(service, purpose_has_same_addresses(purpose, first, next),
                       purpose_name(purpose), unapplied);
    note_unapplied(service, first->shards == next->shards, "shards", unapplied);
    note_unapplied(service, strcmp(first->state ?: "", next->state ?: "") == 0, "state", unapplied);
}

static bool read_settings(struct service *service, struct settings *next, struct error *error)
{
    const struct settings *first = service->first;
    if (first->argc == 0)
        return error_set(error, "this relay has no settings to read again");
    if (options_parse(&RELAY_OPTIONS, first->argc, first->argv, next, NULL, error) !=
        OPTIONS_PARSED)
        return false;
    if (next->check)
        return error_set(error, "`check` is a flag, and has no place in the file");
    // The default key and the room for connections follow from the values in force.
    char *state = next->state;
    uint64_t shards = next->shards;
    next->state = first->state;
    next->shards = first->shards;
    bool complete = settings_complete(next, error);
    next->state = state;
    next->shards = shards;
    if (complete && service->admin && !next->secret_file)
        return error_set(error, "the operator link is open and needs its secret until a restart");
    return complete;
}

static bool reload(struct service *service, json_t *unapplied, struct error *error)
{
    struct settings *next = memory_new(sizeof *next);
    struct bans bans = {0};
    *next = settings_default();
    if (!read_settings(service, next, error) || !bans_load(&bans, service->first->state, error)) {
        bans_free(&bans);
        release(service, next);
        return false;
    }
    log_set_style(next->json_log ? LOG_STYLE_JSON : LOG_STYLE_TEXT);
    list_unapplied(service, next, unapplied);
    enforce(service, policy_new(next, &bans));
    if (service->admin)
        admin_set_secret(service->admin, &next->secret);
    release(service, service->settings);
    service->settings = next;
    return true;
}

bool change_settings(struct service *service, json_t *unapplied, struct error *error)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%lld", (long long)clock_now());
    bool reloaded = reload(service, unapplied, error);
    counter_set(&service->figures.last_reload_failed, !reloaded);
    counter_add(&service->figures.reloads_total, 1);
    if (reloaded) {
        log_info("reloaded; the signing key is %s",
                 key_text(&service->policy->keyring.identities[0].key).text);
    } else {
        error_format(error, "the old settings stay: %s", error->text);
        log_error("%s", error->text);
    }
    sd_notify(false, "READY=1");
    return reloaded;
}

bool change_ban(struct service *service, const struct target *target, bool banned,
                struct error *error)
{
    const struct policy *policy = service->policy;
    struct bans bans = {0}, in_force = {policy->banned_keys, policy->banned_networks};
    bool was_listed;
    bool saved = bans_change(&bans, service->first->state, target, banned, &was_listed, error);
    if (saved && !banned && !was_listed && !bans_have(&in_force, target))
        saved = error_set(error, "%s is not among the bans, which `tallyho ctl bans` lists",
                          target_text(target).text);
    if (saved)
        enforce(service, policy_new(service->settings, &bans));
    else
        bans_free(&bans);
    return saved;
}

void change_to_draining(struct service *service, micros window)
{
    summary_set_draining(service->summary, true);
    relay_drain(service->relay, window);
    sd_notify(false, "STATUS=draining");
}

void change_to_ready(struct service *service)
{
    relay_end_drain(service->relay);
    summary_set_draining(service->summary, false);
    sd_notify(false, "STATUS=ready");
}
