#include "relay/admission.h"

#include "relay/pace.h"

// Past an address's cap, this many more connections are still told why they are refused.
enum { SPARE_SOCKETS = 16, MAX_IDLE_SOURCES = 65536 };

void admission_init(struct admission *admission)
{
    *admission = (struct admission){.lock = PTHREAD_MUTEX_INITIALIZER};
    table_init(&admission->sources, struct source, entry, prefix);
}

void admission_free(struct admission *admission)
{
    list_for_each (source, &admission->idle, struct source, idle)
        free(source);
    table_free(&admission->sources);
}

static void forget_idle_sources(struct admission *admission, micros now)
{
    list_for_each (source, &admission->idle, struct source, idle) {
        if (admission->idle.count <= MAX_IDLE_SOURCES && source->paid_until > now - PACE_BURST)
            return;
        list_remove(&admission->idle, &source->idle);
        table_remove(&admission->sources, source);
        free(source);
    }
}

bool admission_enter(struct admission *admission, const struct policy *policy,
                     const struct address *address, micros now, struct seat *seat)
{
    if (address_is_loopback(address))
        return true;
    struct address prefix = network_of_peer(*address).first;
    pthread_mutex_lock(&admission->lock);
    forget_idle_sources(admission, now);
    struct source *source = table_find(&admission->sources, &prefix);
    if (!source) {
        source = memory_zeroed(1, sizeof *source);
        source->prefix = prefix;
        table_insert(&admission->sources, source);
    }
    bool entered = source->sockets < policy->max_connections_per_address + SPARE_SOCKETS;
    if (entered) {
        list_remove(&admission->idle, &source->idle);
        source->sockets++;
        seat->source = source;
    }
    pthread_mutex_unlock(&admission->lock);
    return entered;
}

static const char *find_obstacle(const struct admission *admission, const struct policy *policy,
                                 uint8_t role, const struct source *source)
{
    if (role == ROLE_RELAY || role == ROLE_MLAT)
        return admission->links >= MAX_LINKS ? "there are 256 links and engines" : NULL;
    if (admission->sessions >= policy->max_connections)
        return "--max-connections is reached";
    if (source && source->sessions >= policy->max_connections_per_address)
        return "--max-connections-per-address is reached";
    if (role == ROLE_SUBSCRIBER && admission->subscribers >= policy->max_subscribers)
        return "--max-subscribers is reached";
    if (role == ROLE_SUBSCRIBER && source && source->subscribers >= MAX_SUBSCRIBERS_PER_ADDRESS)
        return "its address has 4 subscribers";
    return NULL;
}

// `step` is 1 or -1.
static void count_session(struct admission *admission, const struct seat *seat, size_t step)
{
    if (seat->role == ROLE_RELAY || seat->role == ROLE_MLAT) {
        admission->links += step;
        return;
    }
    size_t subscriber_step = seat->role == ROLE_SUBSCRIBER ? step : 0;
    admission->sessions += step;
    admission->subscribers += subscriber_step;
    if (seat->source) {
        seat->source->sessions += step;
        seat->source->subscribers += subscriber_step;
    }
}

const char *admission_begin_session(struct admission *admission, const struct policy *policy,
                                    uint8_t role, struct seat *seat)
{
    pthread_mutex_lock(&admission->lock);
    const char *obstacle = find_obstacle(admission, policy, role, seat->source);
    if (!obstacle) {
        seat->role = role;
        count_session(admission, seat, 1);
    }
    pthread_mutex_unlock(&admission->lock);
    return obstacle;
}

void admission_end_session(struct admission *admission, struct seat *seat)
{
    if (!seat->role)
        return;
    pthread_mutex_lock(&admission->lock);
    count_session(admission, seat, (size_t)-1);
    pthread_mutex_unlock(&admission->lock);
    seat->role = 0;
}

void admission_leave(struct admission *admission, struct seat *seat)
{
    admission_end_session(admission, seat);
    if (!seat->source)
        return;
    pthread_mutex_lock(&admission->lock);
    if (--seat->source->sockets == 0)
        list_append(&admission->idle, &seat->source->idle);
    pthread_mutex_unlock(&admission->lock);
    seat->source = NULL;
}
