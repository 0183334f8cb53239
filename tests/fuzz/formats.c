// Any form that a key might sign can be written in every format, and its JSON lines are JSON.
#include <jansson.h>

#include "fuzz.h"
#include "sub/format.h"
#include "sub/ledger.h"

static void require_json(struct span text)
{
    json_t *value = json_loadb((const char *)text.data, text.size, JSON_DECODE_INT_AS_REAL, NULL);
    require(json_is_object(value));
    json_decref(value);
}

static void write_all(const struct capture_entry *entry, const struct form *form)
{
    static const char *const names[] = {"beast", "avr", "uat", "sbs", "capture", "json"};
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT(names); i++) {
        out.size = 0;
        format_named(names[i])->put(&out, entry, form);
    }
    for (struct span rest = buffer_span(&out); rest.size;) {
        const uint8_t *end = memchr(rest.data, '\n', rest.size);
        require(end);
        require_json(span_take(&rest, (size_t)(end - rest.data) + 1));
    }
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ledger ledger;
    struct buffer summary = {0};
    require(crypto_init(&(struct error){0}));
    ledger_init(&ledger);
    struct span rest = {data, size};
    for (struct capture_entry entry; capture_next(&rest, &entry);) {
        struct checked checked = {VERDICT_ACCEPTED};
        if (form_decode(entry.record, &checked.form)) {
            write_all(&entry, &checked.form);
            ledger_add(&ledger, &entry, &checked);
        }
    }
    ledger_put_json(&ledger, 0, &summary);
    require_json(buffer_span(&summary));
    ledger_put_table(&ledger, true, &summary);
    ledger_free(&ledger);
    buffer_free(&summary);
    return 0;
}
