#include "client/dial.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/lookup.h"

// How long an address has to itself before the next one joins the race (RFC 8305).
#define HEAD_START (250 * MILLISECOND)

// A descriptor that the dial waits for: the look-up's, or one address's.
struct attempt {
    struct dial *dial;
    struct watch *watch; // NULL unless it is under way
    int descriptor;
};

struct dial {
    uv_loop_t *loop;
    struct dial_target target;
    dial_callback *done;
    void *context;
    struct timer *deadline, *next_start;
    struct attempt lookup, attempts[LOOKUP_MAX_ADDRESSES];
    struct lookup_result found;
    size_t started, racing;
    int cause; // the errno most worth telling, or 0
};

static void begin_attempt(struct dial *dial, struct attempt *attempt, int descriptor, int events,
                          loop_callback *ready)
{
    *attempt =
        (struct attempt){dial, watch_new(dial->loop, descriptor, ready, attempt), descriptor};
    watch_set(attempt->watch, events);
}

static int release_attempt(struct attempt *attempt)
{
    watch_free(attempt->watch);
    attempt->watch = NULL;
    return attempt->descriptor;
}

static void end_attempt(struct attempt *attempt)
{
    if (attempt->watch)
        close(release_attempt(attempt));
}

void dial_cancel(struct dial *dial)
{
    if (!dial)
        return;
    end_attempt(&dial->lookup);
    for (size_t i = 0; i < dial->started; i++)
        end_attempt(&dial->attempts[i]);
    timer_free(dial->deadline);
    timer_free(dial->next_start);
    free(dial);
}

static void finish(struct dial *dial, const struct dial_result *result)
{
    dial_callback *done = dial->done;
    void *context = dial->context;
    dial_cancel(dial);
    done(context, result);
}

static void fail(struct dial *dial, const char *what, const char *why)
{
    struct dial_result result = {.descriptor = -1};
    error_format(&result.error, "%s%s", what, why);
    finish(dial, &result);
}

// A refusal says more than the failure of a family that this machine does not have.
static void note_cause(struct dial *dial, int cause)
{
    if (dial->cause != ECONNREFUSED)
        dial->cause = cause;
}

static void start_next(void *context);

static void on_connect(void *context)
{
    struct attempt *attempt = context;
    struct dial *dial = attempt->dial;
    int cause = 0;
    getsockopt(attempt->descriptor, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause) {
        note_cause(dial, cause);
        end_attempt(attempt);
        dial->racing--;
        start_next(dial);
        return;
    }
    const struct sockaddr *peer = &dial->found.addresses[attempt - dial->attempts].any;
    setsockopt(attempt->descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    finish(dial, &(struct dial_result){release_attempt(attempt), address_from_socket(peer)});
}

static bool start_attempt(struct dial *dial, size_t index)
{
    const union socket_address *to = &dial->found.addresses[index];
    struct address address = address_from_socket(&to->any);
    if (dial->target.public_only && !address_is_public(&address))
        return false;
    int descriptor = socket(to->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor >= 0 &&
        (connect(descriptor, &to->any, sizeof *to) == 0 || errno == EINPROGRESS)) {
        begin_attempt(dial, &dial->attempts[index], descriptor, UV_WRITABLE, on_connect);
        dial->racing++;
        return true;
    }
    note_cause(dial, errno);
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

static void start_next(void *context)
{
    struct dial *dial = context;
    while (dial->started < dial->found.count) {
        if (start_attempt(dial, dial->started++)) {
            timer_once(dial->next_start, HEAD_START);
            return;
        }
    }
    if (dial->racing == 0)
        fail(dial, "", dial->cause ? strerror(dial->cause) : "it has no public address");
}

static void on_lookup(void *context)
{
    struct dial *dial = ((struct attempt *)context)->dial;
    if (recv(dial->lookup.descriptor, &dial->found, sizeof dial->found, 0) != sizeof dial->found)
        dial->found.failure = EAI_FAIL;
    end_attempt(&dial->lookup);
    if (dial->found.failure)
        fail(dial, "cannot look up the name: ", gai_strerror(dial->found.failure));
    else
        start_next(dial);
}

static void on_deadline(void *context)
{
    struct dial *dial = context;
    fail(dial, dial->lookup.watch ? "cannot look up the name: " : "", "no answer in time");
}

struct dial *dial_start(uv_loop_t *loop, const struct dial_target *target, dial_callback *done,
                        void *context)
{
    struct dial *dial = memory_new(sizeof *dial);
    *dial = (struct dial){loop, *target, done, context};
    dial->deadline = timer_new(loop, on_deadline, dial);
    dial->next_start = timer_new(loop, start_next, dial);
    timer_once(dial->deadline, target->time_limit ? target->time_limit : DIAL_TIME_LIMIT);
    int descriptor = lookup_start(&target->endpoint);
    if (descriptor >= 0) {
        begin_attempt(dial, &dial->lookup, descriptor, UV_READABLE, on_lookup);
    } else {
        dial->cause = errno;
        timer_once(dial->next_start, 0);
    }
    return dial;
}
