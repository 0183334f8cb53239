#include "client/connection.h"

#include <errno.h>
#include <unistd.h>

#include "base/memory.h"

// One wake-up gathers up to a mebibyte, so that a reader who lags gets large groups to verify.
enum { READ_SIZE = 256 << 10, READS_PER_WAKE = 4 };

struct connection {
    struct greeting greeting;
    struct connection_handlers handlers;
    void *context;
    int descriptor;
    struct watch *watch;
    struct timer *tick;
    struct session session;
    struct buffer input, plain, output;
    micros welcomed_at, output_moved_at, paused_at;
    bool paused, over;
    struct connection_end end;
};

// The first cause stands. The owner hears of it when the wake-up or the tick ends.
static void fail(struct connection *connection, const char *why)
{
    if (!connection->over)
        error_format(&connection->end.why, "%s", why);
    connection->over = true;
}

static void flush(struct connection *connection)
{
    struct buffer *output = &connection->output;
    ssize_t sent = 0;
    if (output->size)
        sent = send(connection->descriptor, output->data, output->size, MSG_NOSIGNAL);
    if (sent > 0) {
        buffer_drop_front(output, (size_t)sent);
        connection->output_moved_at = clock_now();
    }
    // A failure is left for reading to find, after any Goodbye that explains it.
    if (sent < 0 && errno != EAGAIN && errno != EINTR)
        output->size = 0;
    watch_set(connection->watch,
              (connection->paused ? 0 : UV_READABLE) | (output->size ? UV_WRITABLE : 0));
}

static void seal(struct connection *connection, struct span records)
{
    micros now = clock_now();
    if (connection->output.size == 0)
        connection->output_moved_at = now;
    session_seal(&connection->session, &records, 1, now, &connection->output);
    flush(connection);
}

static void seal_and_free(struct connection *connection, struct buffer *records)
{
    seal(connection, buffer_span(records));
    buffer_free(records);
}

static void say_hello(struct connection *connection)
{
    struct buffer records = {0};
    hello_encode(&records, (struct hello){WIRE_VERSION, WIRE_VERSION, connection->greeting.role});
    if (connection->greeting.subscribe)
        subscribe_encode(&records, connection->greeting.subscribe);
    seal_and_free(connection, &records);
}

static void take_goodbye(struct connection *connection, struct goodbye goodbye)
{
    struct error why;
    error_format(&why, "it said goodbye (%s)", goodbye_reason_name(goodbye.reason));
    fail(connection, why.text);
    connection->end.goodbye = goodbye.reason;
    connection->end.asked_wait = goodbye.wait_s * SECOND;
}

static void take_welcome(struct connection *connection, struct record record)
{
    uint16_t version;
    if (record.kind != RECORD_WELCOME || !welcome_decode(record.body, &version) ||
        version != WIRE_VERSION) {
        fail(connection, "it did not answer Hello with a Welcome to wire version 1");
        return;
    }
    connection->session.welcomed = true;
    connection->welcomed_at = clock_now();
    connection->handlers.welcomed(connection->context);
}

static void take_record(struct connection *connection, struct record record)
{
    struct goodbye goodbye;
    struct redirect redirect;
    if (record.kind == RECORD_GOODBYE && goodbye_decode(record.body, &goodbye)) {
        take_goodbye(connection, goodbye);
    } else if (record.kind & RECORD_CRITICAL) {
        fail(connection, "it sent a critical record that needs a newer tallyho");
    } else if (!connection->session.welcomed) {
        if (record.kind && record.kind <= RECORD_POSITIONS)
            take_welcome(connection, record);
    } else if (record.kind == RECORD_REDIRECT && redirect_decode(record.body, &redirect)) {
        fail(connection, "it asked us to go elsewhere");
        connection->end.redirected = true;
        connection->end.asked_wait = redirect.wait_s * SECOND;
    } else if (record.kind == RECORD_GOODBYE || record.kind == RECORD_REDIRECT) {
        fail(connection, "it sent a record that is cut short");
    }
}

// Appends the message's records to `plain`, up to one that ends the session.
static void take_message(struct connection *connection, struct span sealed)
{
    struct buffer *plain = &connection->plain;
    uint8_t *opened = buffer_reserve(plain, sealed.size);
    if (!session_open(&connection->session, sealed, opened)) {
        fail(connection, connection->session.fault);
        return;
    }
    struct span rest = {opened, sealed.size - AEAD_TAG_SIZE};
    for (struct record record; !connection->over && record_next(&rest, &record);)
        take_record(connection, record);
    if (connection->session.welcomed)
        plain->size += sealed.size - AEAD_TAG_SIZE - rest.size;
    if (rest.size)
        fail(connection, "it sent a record that is cut short");
}

static void take_input(struct connection *connection, struct span input)
{
    struct session *session = &connection->session;
    micros now = clock_now();
    while (!connection->over) {
        struct span sealed;
        enum session_event event = session_read(session, (struct keyring){0}, &input, now, &sealed);
        if (event == SESSION_HAS_MESSAGE)
            take_message(connection, sealed);
        else if (event == SESSION_HAS_SECOND)
            say_hello(connection);
        else if (event == SESSION_FAILED)
            fail(connection, session->fault);
        else
            return;
    }
}

// Returns whether more may be waiting.
static bool read_once(struct connection *connection)
{
    uint8_t *input = buffer_reserve(&connection->input, READ_SIZE);
    ssize_t size = recv(connection->descriptor, input, READ_SIZE, 0);
    if (size > 0)
        take_input(connection, (struct span){input, (size_t)size});
    else if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    else if (connection->session.state != SESSION_ESTABLISHED)
        fail(connection, "it closed during the handshake; check its port and its key");
    else
        fail(connection, size ? strerror(errno) : "it closed the connection");
    return size == READ_SIZE && !connection->over;
}

static void report_if_over(struct connection *connection)
{
    if (!connection->over)
        return;
    struct connection_end end = connection->end;
    end.lasted = connection->session.welcomed ? clock_now() - connection->welcomed_at + 1 : 0;
    connection->handlers.ended(connection->context, &end);
}

// The owner may block on its output, and that time is not the relay's fault.
static void hand_over(struct connection *connection)
{
    micros started = clock_now();
    connection->handlers.received(connection->context, buffer_span(&connection->plain));
    connection->plain.size = 0;
    session_excuse(&connection->session, clock_now() - started);
}

static void on_ready(void *context)
{
    struct connection *connection = context;
    for (int i = 0; !connection->paused && i < READS_PER_WAKE && read_once(connection); i++)
        continue;
    if (connection->plain.size)
        hand_over(connection);
    flush(connection);
    report_if_over(connection);
}

static void on_tick(void *context)
{
    struct connection *connection = context;
    micros now = clock_now();
    const char *overdue = connection->paused ? NULL : session_overdue(&connection->session, now);
    if (overdue) {
        fail(connection, overdue);
    } else if (connection->output.size &&
               now - connection->output_moved_at >= SESSION_MESSAGE_LIMIT) {
        fail(connection, "it took nothing for 30 s");
    } else if (session_owes_heartbeat(&connection->session, now)) {
        struct buffer record = {0};
        heartbeat_encode(&record);
        seal_and_free(connection, &record);
    }
    report_if_over(connection);
}

struct connection *connection_new(uv_loop_t *loop, int descriptor, const struct greeting *greeting,
                                  const struct connection_handlers *handlers, void *context)
{
    struct connection *connection = memory_new(sizeof *connection);
    *connection = (struct connection){*greeting, *handlers, context, descriptor};
    connection->watch = watch_new(loop, descriptor, on_ready, connection);
    connection->tick = timer_new(loop, on_tick, connection);
    timer_every(connection->tick, SECOND);
    connection->output_moved_at = clock_now();
    if (!session_connect(&connection->session, greeting->identity, &greeting->relay, clock_now(),
                         &connection->output))
        fail(connection, connection->session.fault);
    flush(connection);
    return connection;
}

bool connection_send(struct connection *connection, struct span records)
{
    if (!connection->session.welcomed || connection->over ||
        connection->output.size >= CONNECTION_MAX_OUTPUT)
        return false;
    seal(connection, records);
    return true;
}

size_t connection_waiting(const struct connection *connection)
{
    return connection->output.size;
}

void connection_pause(struct connection *connection, bool paused)
{
    if (paused == connection->paused)
        return;
    if (paused)
        connection->paused_at = clock_now();
    else
        session_excuse(&connection->session, clock_now() - connection->paused_at);
    connection->paused = paused;
    flush(connection);
}

void connection_free(struct connection *connection)
{
    if (!connection)
        return;
    if (connection->session.welcomed && !connection->over) {
        struct buffer record = {0};
        goodbye_encode(&record, (struct goodbye){GOODBYE_LEAVING});
        seal_and_free(connection, &record);
        // Closing with unread input resets the connection, and loses what the kernel has not sent.
        recv(connection->descriptor, connection->input.data, connection->input.capacity, 0);
    }
    watch_free(connection->watch);
    timer_free(connection->tick);
    close(connection->descriptor);
    session_free(&connection->session);
    buffer_free(&connection->input);
    buffer_free(&connection->plain);
    buffer_free(&connection->output);
    free(connection);
}
