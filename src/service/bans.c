#include "service/bans.h"

#include <errno.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define FILE_NAME "bans"
#define HEADER "tallyho bans 1"
enum { MAX_FILE_SIZE = 32 << 20, MAX_TARGET_TEXT = 128 };

bool target_parse(const char *text, struct target *target, struct error *error)
{
    char trimmed[MAX_TARGET_TEXT];
    struct span span = text_trim(span_of_text(text));
    snprintf(trimmed, sizeof trimmed, "%.*s", (int)span.size, span.data);
    *target = (struct target){.is_key = !strpbrk(trimmed, ".:")};
    if (!target->is_key)
        return network_parse(trimmed, &target->network, error);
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

// Returns `count` if the item is not there.
static size_t find(const void *items, size_t count, const void *item, size_t size)
{
    size_t index = 0;
    while (index < count && memcmp((const char *)items + index * size, item, size) != 0)
        index++;
    return index;
}

static bool take_out(void *items, size_t *count, const void *item, size_t size)
{
    size_t before = *count;
    for (size_t index; (index = find(items, *count, item, size)) < *count;) {
        char *place = (char *)items + index * size;
        memmove(place, place + size, (--*count - index) * size);
    }
    return *count < before;
}

bool bans_have(const struct bans *bans, const struct target *target)
{
    const struct network_set *networks = &bans->networks;
    return target->is_key ? key_set_has(&bans->keys, &target->key)
                          : find(networks->items, networks->count, &target->network,
                                 sizeof target->network) < networks->count;
}

bool bans_remove(struct bans *bans, const struct target *target)
{
    if (target->is_key)
        return take_out(bans->keys.items, &bans->keys.count, &target->key, sizeof target->key);
    return take_out(bans->networks.items, &bans->networks.count, &target->network,
                    sizeof target->network);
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

bool bans_add(struct bans *bans, const struct target *target, struct error *error)
{
    bool added = bans_have(bans, target) || append(bans, target, error);
    key_set_sort(&bans->keys);
    return added;
}

void bans_free(struct bans *bans)
{
    free(bans->keys.items);
    free(bans->networks.items);
    *bans = (struct bans){0};
}

static bool parse_line(struct bans *bans, struct span line, struct error *error)
{
    struct buffer text = {0};
    struct target target;
    buffer_printf(&text, "%.*s", (int)line.size, line.data);
    bool parsed = target_parse((char *)text.data, &target, error) && append(bans, &target, error);
    buffer_free(&text);
    return parsed;
}

bool bans_parse(struct bans *bans, const char *text, struct error *error)
{
    bool began = false;
    for (size_t number = 1; *text; number++) {
        struct span line = text_trim((struct span){(const uint8_t *)text, strcspn(text, "#\r\n")});
        text += strcspn(text, "\r\n");
        text += strncmp(text, "\r\n", 2) == 0 ? 2 : *text != 0;
        if (line.size == 0)
            continue;
        if (!began && !span_equal(line, span_of_text(HEADER)))
            return error_set(error, "line %zu: expected `" HEADER "`", number);
        if (began && !parse_line(bans, line, error))
            return error_set(error, "line %zu: %s", number, error->text);
        began = true;
    }
    key_set_sort(&bans->keys);
    return true;
}

bool bans_load(struct bans *bans, const char *state, struct error *error)
{
    char path[PATH_MAX];
    // A relay with --key needs no state folder until something is banned.
    if (!file_state_path(state, FILE_NAME, path, error))
        return !state;
    struct buffer text = {0};
    bool loaded = file_read_text(path, MAX_FILE_SIZE, &text, error)
                      ? bans_parse(bans, (char *)text.data, error) ||
                            error_set(error, "%s, %s", path, error->text)
                      : errno == ENOENT;
    buffer_free(&text);
    return loaded;
}

void bans_print(const struct bans *bans, struct buffer *out)
{
    buffer_printf(out, HEADER "\n");
    for (size_t i = 0; i < bans->networks.count; i++)
        buffer_printf(out, "%s\n", network_text(&bans->networks.items[i]).text);
    for (size_t i = 0; i < bans->keys.count; i++)
        buffer_printf(out, "%s\n", key_text(&bans->keys.items[i]).text);
}

bool bans_save(const struct bans *bans, const char *state, struct error *error)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    bans_print(bans, &text);
    bool saved = file_in_state(state, FILE_NAME, path, error) &&
                 file_replace(path, buffer_span(&text), error);
    buffer_free(&text);
    return saved;
}
