#include "base/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/list.h"

enum { MAX_CLIENTS = 64, MAX_LEAVING = 4, MAX_KEPT_ALIVE = 24, IDLE_SECONDS = 20 };
enum { STARVED_PAUSE_MS = 50 };

struct client {
    struct link link;
    int socket;
    struct address source; // IPv6 by /64
};

// One listening socket, and its thread.
struct server {
    int listener, stop;
    pthread_t thread;
    struct MHD_Daemon *daemon;
    struct list clients; // oldest first
};

struct http {
    http_handler *handle;
    void *context;
    int stop; // readable once the threads should end
    struct server servers[MAX_LISTENERS];
    size_t count;
};

static micros started_at;

__attribute__((constructor)) static void note_start(void)
{
    started_at = clock_unix();
}

static struct client *oldest_of_largest_source(struct list *clients)
{
    struct client *chosen = NULL;
    size_t most = 0;
    list_for_each (client, clients, struct client, link) {
        size_t count = 0;
        list_for_each (other, clients, struct client, link)
            count += memcmp(&client->source, &other->source, sizeof other->source) == 0;
        if (count > most) {
            most = count;
            chosen = client;
        }
    }
    return chosen;
}

// A newcomer always gets a place, or clients that trickle could hold them all for ever.
static struct client *seat_client(struct list *clients, struct MHD_Connection *connection)
{
    struct address peer = address_from_socket(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    struct client *client = memory_zeroed(1, sizeof *client);
    client->source = network_of_peer(peer).first;
    client->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    list_append(clients, &client->link);
    struct client *leaving =
        clients->count > MAX_CLIENTS ? oldest_of_largest_source(clients) : NULL;
    if (leaving) {
        list_remove(clients, &leaving->link);
        shutdown(leaving->socket, SHUT_RDWR);
    }
    return client;
}

static void on_connection(void *clients, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *client = seat_client(clients, connection);
    } else {
        list_remove(clients, &((struct client *)*client)->link);
        free(*client);
    }
}

static unsigned count_clients(struct MHD_Connection *connection)
{
    struct MHD_Daemon *daemon =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_DAEMON)->daemon;
    return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct http_reply *reply)
{
    if (reply->status >= MHD_HTTP_BAD_REQUEST && reply->body.size == 0)
        buffer_printf(&reply->body, "%s\n", MHD_get_reason_phrase_for(reply->status));
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        reply->body.size, reply->body.data, free);
    memory_require(response != NULL);
    MHD_add_response_header(response, "Content-Type", reply->type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'self'; base-uri 'none'; form-action 'none'");
    // So that idle browsers leave the places to requests.
    if (count_clients(connection) > MAX_KEPT_ALIVE)
        MHD_add_response_header(response, "Connection", "close");
    enum MHD_Result result = MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **seen)
{
    (void)version, (void)upload;
    struct http *http = context;
    struct http_reply reply = {MHD_HTTP_NOT_FOUND, "text/plain; charset=utf-8"};
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        reply.status = MHD_HTTP_METHOD_NOT_ALLOWED;
    } else if (!*seen || *upload_size) {
        // A reply to the first call, before the request has ended, would close the connection.
        *seen = http;
        *upload_size = 0;
        return MHD_YES;
    } else {
        http->handle(http->context, &(struct http_request){path, connection}, &reply);
    }
    return send_reply(connection, &reply);
}

// Out of descriptors, libmicrohttpd's own accepting would spin. Fails in that case.
static bool accept_client(const struct server *server)
{
    struct sockaddr_storage from;
    socklen_t size = sizeof from;
    int socket = accept4(server->listener, (struct sockaddr *)&from, &size, SOCK_CLOEXEC);
    if (socket < 0)
        return !listen_is_starved(errno);
    MHD_add_connection(server->daemon, socket, (struct sockaddr *)&from, size);
    return true;
}

static void *serve(void *argument)
{
    struct server *server = argument;
    struct pollfd watched[] = {
        {server->stop, POLLIN},
        {MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN},
        {server->listener, POLLIN},
    };
    for (bool starved = false; !watched[0].revents;) {
        MHD_UNSIGNED_LONG_LONG due_ms;
        int patience = MHD_get_timeout(server->daemon, &due_ms) ? (int)due_ms : -1;
        poll(watched, COUNT(watched) - starved, starved ? STARVED_PAUSE_MS : patience);
        starved = watched[2].revents && !accept_client(server);
        MHD_run(server->daemon);
    }
    return NULL;
}

static bool start_server(struct http *http, int listener)
{
    struct server *server = &http->servers[http->count];
    *server = (struct server){listener, http->stop};
    server->daemon =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, http,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MAX_CLIENTS + MAX_LEAVING),
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server->clients,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        return false;
    memory_require(pthread_create(&server->thread, NULL, serve, server) == 0);
    http->count++;
    return true;
}

struct http *http_start(struct listeners *listeners, http_handler *handle, void *context,
                        struct error *error)
{
    struct http *http = memory_new(sizeof *http);
    *http = (struct http){handle, context, eventfd(0, EFD_CLOEXEC)};
    for (; listeners->count; listeners->count--) {
        if (http->stop < 0 || !start_server(http, listeners->sockets[listeners->count - 1])) {
            error_format(error, "cannot start the HTTP server: %m");
            listeners_close(listeners);
            http_stop(http);
            return NULL;
        }
    }
    return http;
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    eventfd_write(http->stop, 1);
    for (struct server *server = http->servers; server < http->servers + http->count; server++) {
        pthread_join(server->thread, NULL);
        MHD_stop_daemon(server->daemon);
        close(server->listener);
    }
    if (http->stop >= 0)
        close(http->stop);
    free(http);
}

const char *http_argument(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

void metrics_put(struct buffer *out, const char *type, const char *name, const char *help,
                 double value)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n%s %.15g\n", name, help, name, type, name,
                  value);
}

static double resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

void metrics_put_process(struct buffer *out)
{
    buffer_printf(out, "# HELP tallyho_build_info The running version.\n"
                       "# TYPE tallyho_build_info gauge\n"
                       "tallyho_build_info{version=\"" TALLYHO_VERSION "\"} 1\n");
    metrics_put(out, "counter", "process_cpu_seconds_total", "User and system CPU time.",
                (double)clock_read(CLOCK_PROCESS_CPUTIME_ID) / SECOND);
    metrics_put(out, "gauge", "process_resident_memory_bytes", "Resident memory.",
                resident_bytes());
    metrics_put(out, "gauge", "process_start_time_seconds", "When it started, in Unix time.",
                (double)started_at / SECOND);
}
