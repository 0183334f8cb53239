#include "status/roll.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/text.h"

#define LIFE_PER_RECEIVER ((micros)50)

struct ranked {
    double value;
    size_t index;
};

struct roll {
    struct census census;
    micros taken_at;
    struct receiver_row *rows;
    size_t count;
    // These are made when first needed.
    struct ranked *orders[BY_END];
    struct buffer haystack; // each row's key and software in lower case, and a zero
};

bool roll_order_parse(const char *name, enum roll_order *order, struct error *error)
{
    static const char *const names[BY_END] = {"key", "last_heard", "rate", "gaps", "forks"};
    for (*order = 0; *order < BY_END; ++*order) {
        if (strcmp(name, names[*order]) == 0)
            return true;
    }
    return error_set(error, "it must be key, last_heard, rate, gaps or forks");
}

struct roll *roll_new(const struct census *census, micros now)
{
    struct roll *roll = memory_new(sizeof *roll);
    *roll = (struct roll){*census, now};
    roll->rows = census_receivers(census, &roll->count);
    return roll;
}

void roll_free(struct roll *roll)
{
    if (!roll)
        return;
    for (enum roll_order order = 0; order < BY_END; order++)
        free(roll->orders[order]);
    buffer_free(&roll->haystack);
    census_free(&roll->census);
    free(roll);
}

bool roll_is_stale(const struct roll *roll, micros now)
{
    return now - roll->taken_at >= MAX(SECOND / 2, (micros)roll->count * LIFE_PER_RECEIVER);
}

static double value_of(const struct receiver_row *row, enum roll_order order, micros now)
{
    const struct receiver_tally *tally = &row->tally;
    switch (order) {
    case BY_LAST_HEARD:
        return (double)(tally->batches ? now - tally->last_batch : INT64_MAX);
    case BY_RATE:
        return receiver_rate(row, now);
    case BY_GAPS:
        return (double)tally->gaps;
    case BY_FORKS:
        return (double)tally->forks;
    default:
        return (double)load_be(row->key.bytes, 6);
    }
}

// Ties go by key, so that pages neither overlap nor shuffle.
static int compare_ranked(const void *left, const void *right, void *context)
{
    const struct ranked *a = left, *b = right;
    const struct receiver_row *rows = context;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return memcmp(&rows[a->index].key, &rows[b->index].key, KEY_SIZE);
}

static const struct ranked *ranking(struct roll *roll, enum roll_order order)
{
    if (!roll->orders[order]) {
        struct ranked *ranks = roll->orders[order] = memory_zeroed(roll->count, sizeof *ranks);
        for (size_t i = 0; i < roll->count; i++)
            ranks[i] = (struct ranked){value_of(&roll->rows[i], order, roll->taken_at), i};
        qsort_r(ranks, roll->count, sizeof *ranks, compare_ranked, roll->rows);
    }
    return roll->orders[order];
}

// A key's `+` becomes a space when it is pasted into a URL, so the two are taken as one.
static void fold(struct buffer *text)
{
    for (size_t i = 0; i < text->size; i++)
        text->data[i] = text->data[i] == '+' ? ' ' : (uint8_t)tolower(text->data[i]);
}

static const char *haystack(struct roll *roll)
{
    struct buffer *all = &roll->haystack;
    if (all->size == 0) {
        for (size_t i = 0; i < roll->count; i++) {
            struct key_text key = key_text(&roll->rows[i].key);
            key.text[sizeof key.text - 1] = '\n';
            buffer_put(all, key.text, sizeof key.text);
            text_put_printable(all, census_software(&roll->census, &roll->rows[i]));
            buffer_put(all, "", 1);
        }
        fold(all);
    }
    return (char *)all->data;
}

// Returns whether each row matches, for the caller to free.
static bool *search(struct roll *roll, const char *text)
{
    bool *matches = memory_zeroed(roll->count, sizeof *matches);
    struct buffer needle = {0};
    text_put_printable(&needle, text_trim(span_of_text(text)));
    fold(&needle);
    if (needle.size == 0) {
        memset(matches, true, roll->count);
    } else {
        const char *line = haystack(roll);
        for (size_t i = 0; i < roll->count; i++, line += strlen(line) + 1)
            matches[i] = strstr(line, (char *)needle.data);
    }
    buffer_free(&needle);
    return matches;
}

void roll_put_page(struct roll *roll, const struct roll_query *query, struct buffer *out)
{
    const struct ranked *ranks = ranking(roll, query->order);
    bool *matches = search(roll, query->text);
    size_t matched = 0;
    buffer_printf(out, "{\"receivers\":[");
    for (size_t i = 0; i < roll->count; i++) {
        size_t index = ranks[query->descending ? roll->count - 1 - i : i].index;
        if (matches[index] && matched >= query->offset && matched - query->offset < query->limit) {
            buffer_put(out, ",", matched > query->offset);
            json_put(out, receiver_public_json(&roll->census, &roll->rows[index], roll->taken_at));
        }
        matched += matches[index];
    }
    buffer_printf(out, "],\"total\":%zu,\"matched\":%zu", roll->count, matched);
    buffer_printf(out, query->limit < SIZE_MAX ? ",\"offset\":%zu}" : "}", query->offset);
    free(matches);
}

struct dot {
    uint64_t cell;
    bool arriving;
};

static int compare_dots(const void *left, const void *right)
{
    const struct dot *a = left, *b = right;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

static void put_sites(const struct dot *dots, size_t count, struct buffer *out)
{
    for (size_t first = 0, end; first < count; first = end) {
        size_t arriving = 0;
        for (end = first; end < count && dots[end].cell == dots[first].cell; end++)
            arriving += dots[end].arriving;
        double lat, lon;
        public_cell_centre(dots[first].cell, &lat, &lon);
        buffer_printf(out, "%s[%.2f,%.2f,%zu,%zu]", first ? "," : "", lat, lon, end - first,
                      arriving);
    }
}

void roll_put_map(const struct roll *roll, struct buffer *out)
{
    struct dot *dots = memory_zeroed(roll->count, sizeof *dots);
    size_t placed = 0, arriving = 0;
    for (size_t i = 0; i < roll->count; i++) {
        const struct receiver_row *row = &roll->rows[i];
        bool heard = receiver_is_arriving(row, roll->taken_at);
        arriving += heard;
        if (row->place != NOWHERE)
            dots[placed++] = (struct dot){public_cell(row->place), heard};
    }
    qsort(dots, placed, sizeof *dots, compare_dots);
    buffer_printf(out, "{\"receivers\":%zu,\"arriving\":%zu,\"sites\":[", roll->count, arriving);
    put_sites(dots, placed, out);
    buffer_printf(out, "]}");
    free(dots);
}
