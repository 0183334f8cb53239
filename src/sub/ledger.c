#include "sub/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"
#include "client/json.h"
#include "wire/receiver_info.h"

struct signer {
    struct table_entry entry;
    struct link link;
    struct key key;
    struct findings findings;
    struct buffer software;
};

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){0};
    table_init(&ledger->by_key, struct signer, entry, key);
}

void ledger_free(struct ledger *ledger)
{
    list_for_each (signer, &ledger->signers, struct signer, link) {
        buffer_free(&signer->software);
        free(signer);
    }
    table_free(&ledger->by_key);
}

static struct signer *signer_of(struct ledger *ledger, const struct key *key)
{
    struct signer *signer = table_find(&ledger->by_key, key);
    if (signer)
        return signer;
    ledger->overflowed = ledger->signers.count == LEDGER_MAX_SIGNERS;
    if (ledger->overflowed)
        return NULL;
    signer = memory_copy(&(struct signer){.key = *key}, sizeof *signer);
    table_insert(&ledger->by_key, signer);
    list_append(&ledger->signers, &signer->link);
    return signer;
}

void ledger_add(struct ledger *ledger, const struct capture_entry *entry,
                const struct checked *checked)
{
    uint64_t arrival = entry->arrival_us;
    ledger->first_us = ledger->records++ ? MIN(ledger->first_us, arrival) : arrival;
    ledger->last_us = MAX(ledger->last_us, arrival);
    struct findings found = findings_of(checked);
    findings_add(&ledger->total, &found);
    struct signer *signer = checked->form.key ? signer_of(ledger, checked->form.key) : NULL;
    if (!signer)
        return;
    findings_add(&signer->findings, &found);
    struct receiver_info info;
    if (found.counts[FINDING_DESCRIPTIONS] && receiver_info_decode(&checked->form, &info)) {
        signer->software.size = 0;
        buffer_put(&signer->software, info.software.data, info.software.size);
    }
}

// 0 for a column that would hold only zeros.
static int column_width(const struct ledger *ledger, enum finding finding)
{
    uint64_t total = ledger->total.counts[finding];
    if (finding == FINDING_DESCRIPTIONS || (total == 0 && finding != FINDING_BATCHES))
        return 0;
    return 2 + MAX((int)strlen(finding_name(finding)), snprintf(NULL, 0, "%" PRIu64, total));
}

static void put_rows(const struct ledger *ledger, struct buffer *out)
{
    int widths[FINDING_END];
    buffer_printf(out, "%-44s", "signer");
    for (enum finding i = 0; i < FINDING_END; i++) {
        if ((widths[i] = column_width(ledger, i)))
            buffer_printf(out, "%*s", widths[i], finding_name(i));
    }
    buffer_printf(out, "  software\n");
    list_for_each (signer, &ledger->signers, struct signer, link) {
        buffer_printf(out, "%s", key_text(&signer->key).text);
        for (enum finding i = 0; i < FINDING_END; i++) {
            if (widths[i])
                buffer_printf(out, "%*" PRIu64, widths[i], signer->findings.counts[i]);
        }
        buffer_printf(out, "%s", signer->software.size ? "  " : "");
        text_put_printable(out, buffer_span(&signer->software));
        buffer_printf(out, "\n");
    }
    buffer_printf(out, "\n");
}

void ledger_put_table(const struct ledger *ledger, bool read_whole, struct buffer *out)
{
    if (ledger->records == 0) {
        buffer_printf(out, "The capture holds no records.\n");
        return;
    }
    put_rows(ledger, out);
    char start[64];
    time_t seconds = (time_t)(ledger->first_us / SECOND);
    strftime(start, sizeof start, "%FT%TZ", gmtime_r(&seconds, &(struct tm){0}));
    size_t signers = ledger->signers.count;
    buffer_printf(out, "%s%zu signer%s in %.1f s from %s: ", ledger->overflowed ? "Over " : "",
                  signers, signers == 1 ? "" : "s",
                  (double)(ledger->last_us - ledger->first_us) / SECOND, start);
    findings_describe(&ledger->total, out);
    buffer_printf(out, ".\n");
    if (read_whole && !findings_faults(&ledger->total, &(struct findings){0}))
        buffer_printf(out, "Every signature is valid, and no chain is forked or broken.\n");
}

static void put_members(const struct findings *findings, struct buffer *out)
{
    for (enum finding i = 0; i < FINDING_END; i++)
        buffer_printf(out, ",\"%s\":%" PRIu64, finding_name(i), findings->counts[i]);
}

void ledger_put_json(const struct ledger *ledger, size_t cut_off, struct buffer *out)
{
    buffer_printf(out, "{\"records\":%" PRIu64 ",\"first_us\":%" PRIu64 ",\"last_us\":%" PRIu64,
                  ledger->records, ledger->first_us, ledger->last_us);
    buffer_printf(out, ",\"cut_off_bytes\":%zu", cut_off);
    put_members(&ledger->total, out);
    buffer_printf(out, ",\"signers\":[");
    list_for_each (signer, &ledger->signers, struct signer, link) {
        buffer_printf(out, "%s\n{\"key\":\"%s\",\"software\":", signer->link.previous ? "," : "",
                      key_text(&signer->key).text);
        json_put_text(out, buffer_span(&signer->software));
        put_members(&signer->findings, out);
        buffer_printf(out, "}");
    }
    buffer_printf(out, "]}\n");
}
