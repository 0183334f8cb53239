#include "demo/servers.h"

#include <ftw.h>
#include <unistd.h>

#include "base/memory.h"

// All are held at once, so that they differ.
static bool find_free_ports(struct endpoint *const *endpoints, size_t count, struct error *error)
{
    int *sockets = memory_zeroed(count, sizeof *sockets);
    bool found = true;
    for (size_t i = 0; i < count; i++) {
        struct sockaddr_in place = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        sockets[i] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (bind(sockets[i], (struct sockaddr *)&place, sizeof place) != 0 ||
            getsockname(sockets[i], (struct sockaddr *)&place, &(socklen_t){sizeof place}) != 0)
            found = error_set(error, "cannot get a port on 127.0.0.1: %m");
        *endpoints[i] = (struct endpoint){"127.0.0.1", ntohs(place.sin_port)};
    }
    for (size_t i = 0; i < count; i++)
        close(sockets[i]);
    free(sockets);
    return found;
}

static bool make_state(struct servers *servers, struct error *error)
{
    char parent[sizeof servers->folder - sizeof "/tallyho-demo-XXXXXX"] = "/tmp";
    uv_os_tmpdir(parent, &(size_t){sizeof parent});
    snprintf(servers->folder, sizeof servers->folder, "%s/tallyho-demo-XXXXXX", parent);
    if (!mkdtemp(servers->folder)) {
        servers->folder[0] = 0;
        return error_set(error, "cannot make a folder in %s: %m; set TMPDIR", parent);
    }
    snprintf(servers->key_path, sizeof servers->key_path, "%s/relay.key", servers->folder);
    struct identity identity = {0};
    bool made = identity_create(&identity, servers->key_path, error);
    servers->relay.key = identity.key;
    identity_wipe(&identity);
    return made;
}

bool servers_start_relay(struct servers *servers, uv_loop_t *loop, struct error *error)
{
    struct endpoint *endpoints[] = {&servers->relay.endpoint, &servers->page, &servers->beast};
    if (!find_free_ports(endpoints, COUNT(endpoints), error) || !make_state(servers, error))
        return false;
    struct address_text listen = endpoint_text(&servers->relay.endpoint),
                        page = endpoint_text(&servers->page),
                        beast = endpoint_text(&servers->beast);
    struct key_text key = key_text(&servers->relay.key);
    // clang-format off
    const char *arguments[] = {
        "relay", "--state", servers->folder, "--key", servers->key_path, "--listen", listen.text,
        "--metrics", page.text, "--beast-out", beast.text, "--accept-mlat", key.text,
        "--shards", "1", NULL};
    // clang-format on
    return child_start(&servers->relay_child, loop, arguments, error);
}

bool servers_start_mlat(struct servers *servers, uv_loop_t *loop, struct error *error)
{
    struct contact_text relay = contact_text(&servers->relay);
    const char *arguments[] = {
        "mlat", "--key", servers->key_path, "--relay", relay.text, "--metrics", "off", NULL};
    return child_start(&servers->mlat_child, loop, arguments, error);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

bool servers_stop(struct servers *servers, struct error *error)
{
    bool clean = child_stop(&servers->mlat_child, "MLAT engine", error);
    clean &= child_stop(&servers->relay_child, "relay", error);
    if (servers->folder[0])
        nftw(servers->folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
    return clean;
}
