#include "feed/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#define HEADER "tallyho relays 1"
// Time to hear the first hints and to choose an anchor, so that one write holds them all.
#define FIRST_WRITE_AFTER (10 * SECOND)

enum { MAX_FILE_SIZE = 1 << 20, RESERVED_MS = HOUR / MILLISECOND };
// While the clock is behind, each description takes one millisecond. A whole hour at each start
// would let a run of crashes push the dates ever further ahead.
enum { RESERVED_WHILE_BEHIND_MS = 1000 };

static const char *next_word(char **line)
{
    const char *word = strsep(line, " ");
    return word ? word : "";
}

static bool decode_candidate(char **line, struct candidate *candidate)
{
    struct error ignored;
    *candidate = (struct candidate){0};
    if (!contact_parse(next_word(line), &candidate->contact, &ignored) ||
        !key_parse(next_word(line), &candidate->source, &ignored) ||
        !key_parse(next_word(line), &candidate->root, &ignored))
        return false;
    candidate->public_only = strcmp(next_word(line), "any") != 0;
    return true;
}

static bool decode_number(char **line, uint64_t most, uint64_t *number)
{
    return text_to_number(next_word(line), 0, most, number, &(struct error){0});
}

static void decode_line(char *line, struct roster *roster, uint64_t *issued_ms)
{
    const char *kind = next_word(&line);
    struct candidate candidate;
    uint64_t hours;
    if (strcmp(kind, "issued_ms") == 0)
        decode_number(&line, INT64_MAX, issued_ms);
    else if (strcmp(kind, "hint") == 0 && decode_candidate(&line, &candidate))
        roster_restore_hint(roster, &candidate);
    else if (strcmp(kind, "anchor") == 0 && decode_candidate(&line, &candidate) &&
             decode_number(&line, ROSTER_ANCHOR_PATIENCE / HOUR, &hours))
        roster_restore_anchor(roster, &candidate, (micros)hours * HOUR);
}

bool cache_decode(char *text, struct roster *roster, uint64_t *issued_ms)
{
    if (!span_equal(text_trim(span_of_text(strsep(&text, "\r\n"))), span_of_text(HEADER)))
        return false;
    while (text)
        decode_line(strsep(&text, "\r\n"), roster, issued_ms);
    return true;
}

static void encode_candidate(struct buffer *out, const char *kind, const struct candidate *relay)
{
    buffer_printf(out, "%s %s %s %s %s", kind, contact_text(&relay->contact).text,
                  key_text(&relay->source).text, key_text(&relay->root).text,
                  relay->public_only ? "public" : "any");
}

void cache_encode(struct buffer *out, const struct roster *roster, uint64_t issued_ms)
{
    buffer_printf(out, HEADER "\nissued_ms %" PRIu64 "\n", issued_ms);
    for (const struct slot *slot = roster->slots; slot < roster->slots + roster->slot_count;
         slot++) {
        if (slot->kind == SLOT_ANCHOR) {
            encode_candidate(out, "anchor", &slot->relay);
            buffer_printf(out, " %d\n", (int)(slot->unreached / HOUR));
        }
    }
    for (size_t i = 0; i < roster->pool.count; i++) {
        const struct candidate *candidate = &roster->pool.candidates[i];
        if (candidate_is_hint(candidate) && !candidate->left) {
            encode_candidate(out, "hint", candidate);
            buffer_printf(out, "\n");
        }
    }
}

void cache_load(struct cache *cache, struct roster *roster)
{
    struct buffer text = {0};
    struct error error;
    if (!file_read_text(cache->path, MAX_FILE_SIZE, &text, &error)) {
        if (errno != ENOENT)
            log_warning("%s; starting without the relay cache", error.text);
    } else if (!cache_decode((char *)text.data, roster, &cache->issued_ms)) {
        log_warning("%s is no relay cache that this version reads; starting afresh", cache->path);
    }
    buffer_free(&text);
    cache->reserved_ms = cache->issued_ms;
    cache_encode(&cache->saved, roster, cache->reserved_ms);
    cache->quiet_until = clock_now() + FIRST_WRITE_AFTER;
}

// Returns whether there was a change to write.
static bool save(struct cache *cache, const struct roster *roster)
{
    struct buffer text = {0};
    struct error error;
    cache_encode(&text, roster, cache->reserved_ms);
    bool changed = !span_equal(buffer_span(&text), buffer_span(&cache->saved));
    buffer_free(&cache->saved);
    cache->saved = text;
    if (changed && !file_replace(cache->path, buffer_span(&text), &error))
        log_warning("%s; the next start will know only the relays that you name", error.text);
    return changed;
}

uint64_t cache_issue(struct cache *cache, const struct roster *roster, uint64_t unix_ms)
{
    cache->issued_ms = MAX(cache->issued_ms + 1, unix_ms);
    if (cache->issued_ms > cache->reserved_ms) {
        cache->reserved_ms =
            MAX(cache->issued_ms + RESERVED_WHILE_BEHIND_MS, unix_ms + RESERVED_MS);
        save(cache, roster);
    }
    return cache->issued_ms;
}

void cache_tick(struct cache *cache, const struct roster *roster, micros now)
{
    if (now >= cache->quiet_until)
        cache->quiet_until = now + (save(cache, roster) ? HOUR : MINUTE);
}

void cache_close(struct cache *cache, const struct roster *roster)
{
    cache->reserved_ms = cache->issued_ms;
    save(cache, roster);
    buffer_free(&cache->saved);
}
