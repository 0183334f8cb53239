#include "service/sockets.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <systemd/sd-daemon.h>

#include "base/log.h"

struct endpoints {
    const struct endpoint *items;
    size_t count;
};

const char *purpose_name(enum purpose purpose)
{
    static const char *const names[FOR_END] = {"beast-out", "metrics", "status", "admin", "listen"};
    return names[purpose];
}

static struct endpoints wanted_for(enum purpose purpose, const struct settings *settings)
{
    static const struct endpoint every_address = {"", TALLY_PORT};
    const struct endpoint *single[FOR_END] = {&settings->beast_out, &settings->metrics,
                                              &settings->status, &settings->admin, &every_address};
    if (purpose == FOR_TALLY && settings->listen.count)
        return (struct endpoints){settings->listen.items, settings->listen.count};
    return (struct endpoints){single[purpose], single[purpose]->port != 0};
}

bool purpose_has_same_addresses(enum purpose purpose, const struct settings *a,
                                const struct settings *b)
{
    struct endpoints left = wanted_for(purpose, a), right = wanted_for(purpose, b);
    bool same = left.count == right.count;
    for (size_t i = 0; same && i < left.count; i++)
        same = strcmp(endpoint_text(&left.items[i]).text, endpoint_text(&right.items[i]).text) == 0;
    return same;
}

static struct address_text bound_address(int listener)
{
    struct sockaddr_in6 bound = {0}; // its port lies where that of IPv4 does
    getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    struct address address = address_from_socket((struct sockaddr *)&bound);
    return address_port_text(&address, ntohs(bound.sin6_port));
}

// A name that is no flag's, such as systemd's default, gives a Tally socket.
static bool inherit_one(struct sockets *sockets, int listener, const char *name,
                        struct error *error)
{
    enum purpose purpose = 0;
    while (purpose < FOR_TALLY && strcmp(name, purpose_name(purpose)) != 0)
        purpose++;
    struct listeners *listeners = &sockets->of[purpose];
    if (sd_is_socket_inet(listener, AF_UNSPEC, SOCK_STREAM, true, 0) <= 0)
        return error_set(error,
                         "systemd's socket '%s' is no listening TCP socket: use ListenStream= with "
                         "a port, and Accept=no",
                         name);
    if (listeners->count == MAX_LISTENERS)
        return error_set(error, "systemd passed over %d sockets named '%s'", MAX_LISTENERS, name);
    fcntl(listener, F_SETFL, fcntl(listener, F_GETFL) | O_NONBLOCK);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    listeners->sockets[listeners->count++] = listener;
    return true;
}

static bool inherit(struct sockets *sockets, struct error *error)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(false, &names);
    bool good =
        count >= 0 || error_set(error, "cannot take systemd's sockets: %s", strerror(-count));
    for (int i = 0; i < count; i++) {
        good = good && inherit_one(sockets, SD_LISTEN_FDS_START + i, names[i], error);
        free(names[i]);
    }
    free(names);
    return good;
}

static bool open_for(struct sockets *sockets, enum purpose purpose, const struct settings *settings,
                     struct error *error)
{
    struct listeners *listeners = &sockets->of[purpose];
    if (listeners->count) {
        sockets->first[purpose] = bound_address(listeners->sockets[0]);
        log_info("systemd supplies the sockets for --%s", purpose_name(purpose));
        return true;
    }
    struct endpoints wanted = wanted_for(purpose, settings);
    if (wanted.count)
        sockets->first[purpose] = endpoint_text(wanted.items);
    for (size_t i = 0; i < wanted.count; i++) {
        if (!listeners_open(listeners, &wanted.items[i], purpose_name(purpose), error))
            return false;
    }
    return true;
}

bool sockets_open(struct sockets *sockets, const struct settings *settings, struct error *error)
{
    *sockets = (struct sockets){0};
    bool opened = inherit(sockets, error);
    for (enum purpose purpose = 0; opened && purpose < FOR_END; purpose++)
        opened = open_for(sockets, purpose, settings, error);
    if (opened && sockets->of[FOR_ADMIN].count && !settings->secret_file)
        return error_set(error, "systemd's admin socket needs --secret FILE");
    return opened &&
           settings_allow_beast(settings, listeners_are_loopback(&sockets->of[FOR_BEAST]), error);
}

void sockets_close(struct sockets *sockets)
{
    for (enum purpose purpose = 0; purpose < FOR_END; purpose++)
        listeners_close(&sockets->of[purpose]);
}
