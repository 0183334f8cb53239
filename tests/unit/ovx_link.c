// Both roles on one event loop, over a socket pair.
#include <sys/stat.h>
#include <unistd.h>

#include "ovx/secret.h"
#include "support.h"

static struct end {
    struct ovx *ovx;
    struct ovx_link *link; // while it is open
    size_t opens, frames, closes;
    struct buffer seen; // each frame's first byte
    struct error why;
    bool failing;
} client, server;

static uv_loop_t loop;
static size_t queued;

static void on_open(void *context, struct ovx_link *link)
{
    struct end *end = context;
    end->link = link;
    end->opens++;
}

static bool on_stream(void *context, struct ovx_link *link, struct span bytes)
{
    (void)link;
    struct end *end = context;
    end->frames++;
    buffer_put(&end->seen, bytes.data, 1);
    return !end->failing;
}

static bool on_message(void *context, struct ovx_link *link, const struct ovx_message *message)
{
    return on_stream(context, link, message->body);
}

static void on_close(void *context, struct ovx_link *link, const char *why)
{
    (void)link;
    struct end *end = context;
    end->link = NULL;
    end->closes++;
    error_format(&end->why, "%s", why ? why : "");
}

static void on_queued(void *context)
{
    (void)context;
    queued++;
}

static void make(struct end *end, const char *password, const char *salt, struct ovx_limits limits)
{
    struct ovx_settings settings = {span_of_text(password),
                                    span_of_text(salt),
                                    limits,
                                    {on_open, on_message, on_stream, on_close},
                                    end};
    end->ovx = ovx_new(&loop, &settings);
}

// Returns the other socket of the pair.
static int adopt(struct end *end, enum ovx_role role)
{
    int pair[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    ovx_adopt(end->ovx, pair[0], role);
    return pair[1];
}

static void run_until(const size_t *count, size_t wanted)
{
    while (*count < wanted)
        cr_assert(uv_run(&loop, UV_RUN_ONCE) || *count >= wanted, "%s", client.why.text);
}

#define MESSAGE(text) (&(struct ovx_message){OVX_REQUEST, 1, BYTES(text)})

static struct ovx_limits patient(void)
{
    struct ovx_limits limits = OVX_DEFAULT_LIMITS;
    limits.handshake = limits.idle = limits.body = limits.full = MINUTE;
    return limits;
}

static void dial_and_send(void)
{
    ovx_adopt(client.ovx, adopt(&server, OVX_SERVER), OVX_CLIENT);
    run_until(&client.opens, 1);
    cr_assert(ovx_send(client.link, MESSAGE("0"), NULL, NULL));
}

static void open_both(void)
{
    make(&client, "password", "", patient());
    make(&server, "password", "", patient());
    dial_and_send();
    run_until(&server.frames, 1);
}

static void start(void)
{
    loop_init(&loop);
}

static void stop(void)
{
    ovx_free(client.ovx);
    ovx_free(server.ovx);
    loop_finish(&loop);
    buffer_free(&client.seen);
    buffer_free(&server.seen);
}

TestSuite(ovx_link, .init = start, .fini = stop);

Test(ovx_link, a_full_queue_refuses_replies_and_makes_sends_wait_in_order)
{
    open_both();
    struct ovx_link *link = server.link;
    for (int i = 0; i < OVX_QUEUE_SIZE / 2; i++)
        cr_assert(ovx_reply(link, MESSAGE("m")) && ovx_reply_stream(link, BYTES("s")));
    cr_assert_not(ovx_reply(link, MESSAGE("x")));
    cr_assert_not(ovx_reply_stream(link, BYTES("x")));
    cr_assert_not(ovx_send_to(server.ovx, ovx_link_id(link), MESSAGE("x")));
    cr_assert(ovx_send_stream(link, BYTES("S"), on_queued, NULL));
    cr_assert(ovx_send(link, MESSAGE("M"), on_queued, NULL));
    cr_assert_eq(queued, 0);
    run_until(&queued, 2);
    cr_assert(ovx_send_to(server.ovx, ovx_link_id(link), MESSAGE("T")));
    cr_assert_not(ovx_send_to(server.ovx, ovx_link_id(link) + 1, MESSAGE("x")));
    run_until(&client.frames, OVX_QUEUE_SIZE + 3);
    assert_bytes(buffer_span(&client.seen), BYTES("msmsmsmsSMT"));
}

Test(ovx_link, both_ends_read_while_neither_can_write)
{
    open_both();
    struct span large = support_random(&(struct random){1}, 300000);
    size_t count = 0;
    while (ovx_send_stream(client.link, large, on_queued, NULL)) {
        cr_assert(ovx_send_stream(server.link, large, NULL, NULL));
        count++;
    }
    cr_assert_eq(count, OVX_QUEUE_SIZE + OVX_MAX_WAITING_SENDS);
    run_until(&queued, 1);
    cr_assert_lt(queued, 2 * OVX_QUEUE_SIZE, "the rest wait for the socket");
    run_until(&client.frames, count);
    run_until(&server.frames, count + 1);
    cr_assert_eq(queued, count);
}

Test(ovx_link, a_failing_callback_is_counted_and_the_link_stays_open)
{
    open_both();
    server.failing = true;
    cr_assert(ovx_reply(client.link, MESSAGE("1")) && ovx_reply_stream(client.link, BYTES("2")));
    run_until(&server.frames, 3);
    cr_assert_eq(ovx_counters(server.ovx)->failed_callbacks, 2);
    cr_assert(ovx_reply(server.link, MESSAGE("3")));
    run_until(&client.frames, 1);
    ovx_close(client.link);
    run_until(&server.closes, 1);
    cr_assert_str_empty(server.why.text);
}

Test(ovx_link, a_message_that_does_not_decode_is_counted_and_the_link_stays_open)
{
    open_both();
    cr_assert(ovx_reply(client.link, &(struct ovx_message){OVX_KIND_END, 1, BYTES("x")}));
    cr_assert(ovx_reply(client.link, MESSAGE("1")));
    run_until(&server.frames, 2);
    assert_bytes(buffer_span(&server.seen), BYTES("01"));
    cr_assert_eq(ovx_counters(server.ovx)->undecodable_messages, 1);
}

Test(ovx_link, a_fixed_scrypt_salt_works_when_both_have_it)
{
    make(&client, "password", "salt", patient());
    make(&server, "password", "salt", patient());
    dial_and_send();
    run_until(&server.frames, 1);
}

Test(ovx_link, a_fixed_scrypt_salt_fails_when_one_has_it)
{
    make(&client, "password", "salt", patient());
    make(&server, "password", "", patient());
    dial_and_send();
    run_until(&server.closes, 1);
    cr_assert(server.opens == 0 && ovx_counters(server.ovx)->failed_handshakes == 1);
}

Test(ovx_link, a_silent_peer_is_closed_in_either_role)
{
    struct ovx_limits limits = OVX_DEFAULT_LIMITS;
    limits.handshake = 20 * MILLISECOND;
    make(&client, "password", "", limits);
    int silent[] = {adopt(&client, OVX_CLIENT), adopt(&client, OVX_SERVER)};
    run_until(&client.closes, 2);
    assert_contains(client.why.text, "handshake did not end");
    char bytes[100];
    cr_assert_eq(read(silent[0], bytes, sizeof bytes), OVX_GREETING_SIZE);
    cr_assert_eq(read(silent[1], bytes, sizeof bytes), 0);
}

Test(ovx_link, one_address_has_only_so_many_handshakes)
{
    make(&server, "password", "", patient());
    for (int i = 0; i < OVX_MAX_UNPROVEN_PER_ADDRESS + 2; i++)
        adopt(&server, OVX_SERVER);
    cr_assert_eq(ovx_counters(server.ovx)->turned_away, 2);
}

Test(ovx_secret, a_made_one_loads_and_is_never_replaced)
{
    struct secret secret;
    struct error error;
    const char *path = support_path("secret");
    cr_assert(secret_create(path, &error) && secret_load(&secret, path, &error), "%s", error.text);
    cr_assert_eq(secret.size, 64);
    cr_assert_not(secret_create(path, &error));
    chmod(path, 0640);
    cr_assert_not(secret_load(&secret, path, &error));
    assert_contains(error.text, "chmod 600");
}

Test(ovx_secret, it_is_the_first_line_as_people_save_it)
{
    struct secret secret;
    struct error error;
    const char *path = support_file("a", BYTES("\xef\xbb\xbf sixteen of these \r\nand a note\r\n"));
    cr_assert(secret_load(&secret, path, &error), "%s", error.text);
    assert_bytes(secret_span(&secret), BYTES("sixteen of these"));
    cr_assert_not(secret_load(&secret, support_file("b", BYTES("fifteen of them\nmore")), &error));
    assert_contains(error.text, "too short");
}
