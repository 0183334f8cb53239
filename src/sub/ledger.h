// A capture's findings for each signer, and the summary of them.
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "sub/findings.h"

// Signers past this count in the total only.
enum { LEDGER_MAX_SIGNERS = 1 << 18 };

struct ledger {
    struct table by_key;
    struct list signers; // in order of appearance
    struct findings total;
    uint64_t records, first_us, last_us;
    bool overflowed;
};

void ledger_init(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
void ledger_add(struct ledger *ledger, const struct capture_entry *entry,
                const struct checked *checked);

// Only a capture that was `read_whole` can be called sound.
void ledger_put_table(const struct ledger *ledger, bool read_whole, struct buffer *out);
// `cut_off` is the size of a last entry that is not whole.
void ledger_put_json(const struct ledger *ledger, size_t cut_off, struct buffer *out);
