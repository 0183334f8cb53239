#include "service/bans.h"

#include <errno.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define FILE_NAME "bans"
#define HEADER "tallyho bans 1"
enum { MAX_FILE_SIZE = 32 << 20, MAX_TARGET_TEXT = 128 };

static bool parse_network(const char *text, struct network *network, struct error *error)
{
    if (network_parse(text, network, error))
        return true;
    // As `ctl sessions` shows a peer.
    struct endpoint endpoint;
    struct error ignored;
    if (endpoint_parse(text, 0, &endpoint, &ignored) &&
        network_parse(endpoint.host, network, &ignored))
        error_format(error, "'%s' has a port: write %s for all its sessions, or a key for one peer",
                     text, endpoint.host);
    return false;
}

bool target_parse(const char *text, struct target *target, struct error *error)
{
    char trimmed[MAX_TARGET_TEXT];
    struct span span = text_trim(span_of_text(text));
    snprintf(trimmed, sizeof trimmed, "%.*s", (int)span.size, span.data);
    *target = (struct target){.is_key = !strpbrk(trimmed, ".:")};
    if (!target->is_key)
        return parse_network(trimmed, &target->network, error);
    return key_parse(text, &target->key, error) ||
           error_set(error, "'%s' is neither a key in base64 nor a network such as 192.0.2.0/24",
                     trimmed);
}

struct address_text target_text(const struct target *target)
{
    if (!target->is_key)
        return network_text(&target->network);
    struct address_text text;
    memcpy(text.text, key_text(&target->key).text, sizeof(struct key_text));
    return text;
}

bool target_covers(const struct target *target, const struct peer *peer)
{
    return target->is_key ? key_equal(&target->key, &peer->key)
                          : network_contains(&target->network, &peer->address);
}

static bool target_equal(const struct target *a, const struct target *b)
{
    return a->is_key == b->is_key && key_equal(&a->key, &b->key) &&
           memcmp(&a->network, &b->network, sizeof a->network) == 0;
}

bool bans_have(const struct bans *bans, const struct target *target)
{
    for (size_t i = 0; i < bans->networks.count; i++) {
        if (target_equal(target, &(struct target){.network = bans->networks.items[i]}))
            return true;
    }
    return target->is_key && key_set_has(&bans->keys, &target->key);
}

// Room grows a thousand at a time.
static void *with_room(void *items, size_t count, size_t size)
{
    return count % 1000 ? items : memory_resize(items, count + 1000, size);
}

// Leaves the keys unsorted.
static bool append(struct bans *bans, const struct target *target, struct error *error)
{
    struct key_set *keys = &bans->keys;
    struct network_set *networks = &bans->networks;
    if (target->is_key ? keys->count == MAX_BANNED_KEYS : networks->count == MAX_BANNED_NETWORKS)
        return error_set(error, "at most %d keys and %d networks can be banned", MAX_BANNED_KEYS,
                         MAX_BANNED_NETWORKS);
    if (target->is_key) {
        keys->items = with_room(keys->items, keys->count, sizeof target->key);
        keys->items[keys->count++] = target->key;
    } else {
        networks->items = with_room(networks->items, networks->count, sizeof target->network);
        networks->items[networks->count++] = target->network;
    }
    return true;
}

void bans_free(struct bans *bans)
{
    free(bans->keys.items);
    free(bans->networks.items);
    *bans = (struct bans){0};
}

// Moves `text` past one line, and returns it without its comment.
static struct span take_line(const char **text)
{
    struct span line = text_trim((struct span){(const uint8_t *)*text, strcspn(*text, "#\r\n")});
    *text += strcspn(*text, "\r\n");
    *text += strncmp(*text, "\r\n", 2) == 0 ? 2 : **text != 0;
    return line;
}

static bool parse_line(struct span line, struct target *target, struct error *error)
{
    struct buffer text = {0};
    buffer_printf(&text, "%.*s", (int)line.size, line.data);
    bool parsed = target_parse((char *)text.data, target, error);
    buffer_free(&text);
    return parsed;
}

bool bans_parse(struct bans *bans, const char *text, struct error *error)
{
    bool began = false;
    for (size_t number = 1; *text; number++) {
        struct span line = take_line(&text);
        struct target target;
        if (line.size == 0)
            continue;
        if (!began && !span_equal(line, span_of_text(HEADER)))
            return error_set(error, "line %zu: expected `" HEADER "`", number);
        if (began && !(parse_line(line, &target, error) && append(bans, &target, error)))
            return error_set(error, "line %zu: %s", number, error->text);
        began = true;
    }
    key_set_sort(&bans->keys);
    return true;
}

bool bans_edit(const char *text, const struct target *target, bool banned, struct buffer *out)
{
    bool began = false, found = false;
    buffer_printf(out, "%s", "");
    for (const char *start = text; *text; start = text) {
        struct span line = take_line(&text);
        struct target listed;
        struct error ignored;
        bool same = began && line.size && parse_line(line, &listed, &ignored) &&
                    target_equal(&listed, target);
        if (banned || !same)
            buffer_printf(out, "%.*s", (int)(text - start), start);
        found |= same;
        began |= line.size > 0;
    }
    if (banned && !found) {
        bool ended = out->size == 0 || out->data[out->size - 1] == '\n';
        buffer_printf(out, "%s%s%s\n", ended ? "" : "\n", began ? "" : HEADER "\n",
                      target_text(target).text);
    }
    return found;
}

// No file is an empty one.
static bool read_file(const char *path, struct buffer *text, struct error *error)
{
    buffer_printf(text, "%s", "");
    return file_read_text(path, MAX_FILE_SIZE, text, error) || errno == ENOENT;
}

static bool parse_file(struct bans *bans, const char *path, const struct buffer *text,
                       struct error *error)
{
    return bans_parse(bans, (char *)text->data, error) ||
           error_set(error, "%s, %s", path, error->text);
}

bool bans_load(struct bans *bans, const char *state, struct error *error)
{
    char path[PATH_MAX];
    // A relay with --key needs no state folder until something is banned.
    if (!file_state_path(state, FILE_NAME, path, error))
        return !state;
    struct buffer text = {0};
    bool loaded = read_file(path, &text, error) && parse_file(bans, path, &text, error);
    buffer_free(&text);
    return loaded;
}

bool bans_change(struct bans *bans, const char *state, const struct target *target, bool banned,
                 bool *was_listed, struct error *error)
{
    char path[PATH_MAX];
    struct buffer before = {0}, after = {0};
    bool good = file_in_state(state, FILE_NAME, path, error) && read_file(path, &before, error);
    *was_listed = good && bans_edit((char *)before.data, target, banned, &after);
    good = good && parse_file(bans, path, &after, error) &&
           (*was_listed == banned || file_replace(path, buffer_span(&after), error));
    buffer_free(&before);
    buffer_free(&after);
    return good;
}
