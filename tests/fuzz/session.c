// The input is a script for two ends and the network between them, so it gets past the handshake.
// Each end must hear only what the other said, and all of it unless the script tampered.
#include <sodium.h>

#include "../unit/session_end.h"
#include "fuzz.h"

enum step { SAY, DELIVER, ANSWER, WAIT, EXCUSE, ROTATE, CORRUPT, INJECT, STEP_END };
enum { CLIENT, RELAY, MAX_STEPS = 100 };

static struct identity identities[3];
static struct end ends[2];
static struct buffer said[2];
static bool tampered;

// The same ephemeral keys on each run, so that a failing input fails again.
static void fixed_bytes(void *const bytes, const size_t size)
{
    memset(bytes, 7, size);
}

static void set_up(void)
{
    static randombytes_implementation fixed = {.buf = fixed_bytes};
    struct error error;
    require(randombytes_set_implementation(&fixed) == 0 && crypto_init(&error));
    for (size_t i = 0; i < COUNT(identities); i++)
        identity_from_seed(&identities[i], (uint8_t[KEY_SIZE]){i});
}

static bool answer(void)
{
    struct end *relay = &ends[RELAY];
    return relay->session.state != SESSION_OWING_SECOND ||
           session_answer(&relay->session, relay->keyring, now, &relay->sent);
}

// A step is `action:7 side:1 amount:16`. False once the session has failed.
static bool run_step(struct reader *script)
{
    static const uint8_t filler[MAX_PLAINTEXT] = "The start of a message, then zeros";
    size_t choice = reader_be(script, 1), amount = reader_be(script, 2), side = choice % 2;
    struct end *end = &ends[side];
    switch (choice / 2 % STEP_END) {
    case SAY:
        if (end->session.state == SESSION_ESTABLISHED) {
            struct span plain = {filler, amount % (MAX_PLAINTEXT + 1)};
            say(end, plain);
            buffer_put(&said[side], plain.data, plain.size);
            end->session.welcomed = true;
            require(!session_owes_heartbeat(&end->session, now));
        }
        return true;
    case DELIVER:
        return deliver(end, &ends[!side], amount);
    case ANSWER:
        return answer();
    case WAIT:
        now += (micros)amount * 10 * MILLISECOND;
        require(now >= SESSION_WELCOME_LIMIT || !session_overdue(&end->session, now));
        return true;
    case EXCUSE:
        session_excuse(&end->session, (micros)amount * MILLISECOND);
        return true;
    case ROTATE:
        ends[RELAY].keyring.count = amount % 3;
        break;
    case CORRUPT:
        if (end->sent.size)
            end->sent.data[amount % end->sent.size] ^= 1 << choice / 32;
        break;
    default:
        amount = amount < script->rest.size ? amount : script->rest.size;
        buffer_put(&end->sent, reader_bytes(script, amount), amount);
    }
    tampered = true;
    return true;
}

static bool settle(void)
{
    return deliver(&ends[CLIENT], &ends[RELAY], SIZE_MAX) && answer() &&
           deliver(&ends[RELAY], &ends[CLIENT], SIZE_MAX);
}

static void check_and_free(size_t side)
{
    struct end *end = &ends[side];
    struct span expected = buffer_span(&said[!side]);
    require(span_equal(buffer_span(&end->heard), span_take(&expected, end->heard.size)));
    require(tampered || (expected.size == 0 && end->session.state == SESSION_ESTABLISHED));
    if (end->session.state == SESSION_ESTABLISHED)
        require(key_equal(&end->session.peer, &identities[side == RELAY ? 2 : 1].key));
    session_free(&end->session);
    buffer_free(&end->sent);
    buffer_free(&end->heard);
    buffer_free(&said[!side]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (sodium_is_zero(identities[0].hint, HINT_SIZE))
        set_up();
    now = 0;
    tampered = false;
    ends[RELAY].keyring = (struct keyring){identities, 2};
    session_accept(&ends[RELAY].session, now);
    require(session_connect(&ends[CLIENT].session, &identities[2], &identities[1].key, now,
                            &ends[CLIENT].sent));

    struct reader script = {{data, size}};
    bool alive = true;
    for (int step = 0; alive && step < MAX_STEPS && script.rest.size >= 3; step++)
        alive = run_step(&script);
    require((alive && settle()) || tampered);
    check_and_free(CLIENT);
    check_and_free(RELAY);
    return 0;
}
