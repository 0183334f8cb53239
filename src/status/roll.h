// A snapshot of every receiver, to search, sort and map without troubling the shards again.
#pragma once

#include "status/rows.h"

enum roll_order { BY_KEY, BY_LAST_HEARD, BY_RATE, BY_GAPS, BY_FORKS, BY_END };

struct roll_query {
    const char *text; // in the key or the software, in either case; may be empty
    enum roll_order order;
    bool descending;
    size_t offset, limit; // SIZE_MAX for all, with no "offset" in the answer
};

bool roll_order_parse(const char *name, enum roll_order *order, struct error *error);

struct roll;
// Takes over a census with receivers.
struct roll *roll_new(const struct census *census, micros now);
// Takes NULL too.
void roll_free(struct roll *roll);
// Whether it is time for another. A larger roll lasts longer, so renewals take a bounded share of
// the time.
bool roll_is_stale(const struct roll *roll, micros now);

// Appends {"total", "matched", "offset", "receivers": […]}, with public rows.
void roll_put_page(struct roll *roll, const struct roll_query *query, struct buffer *out);
// Appends {"receivers", "arriving", "sites": [[lat, lon, receivers, arriving]…]}: a site for each
// public cell.
void roll_put_map(const struct roll *roll, struct buffer *out);
