#include "client/checker.h"

#include "base/list.h"
#include "base/table.h"

struct boot_name {
    struct key key;
    uint64_t boot, kind;
};

struct boot {
    struct table_entry entry;
    struct link by_activity;
    struct boot_name name;
    uint64_t first; // the first sequence number that arrived: no gap was counted below it
    struct window window;
};

struct checker {
    struct verifier *verifier;
    struct table boots;
    struct list by_activity;
    struct lanes_signature signatures[CHECKER_GROUP];
    struct lanes_hash hashes[CHECKER_GROUP];
    uint8_t identities[CHECKER_GROUP][HASH_SIZE];
};

struct checker *checker_new(void)
{
    struct checker *checker = memory_zeroed(1, sizeof *checker);
    checker->verifier = verifier_new(CHECKER_MAX_KEYS);
    table_init(&checker->boots, struct boot, entry, name);
    return checker;
}

void checker_free(struct checker *checker)
{
    list_for_each (boot, &checker->by_activity, struct boot, by_activity)
        free(boot);
    table_free(&checker->boots);
    verifier_free(checker->verifier);
    free(checker);
}

static struct boot *boot_of(struct checker *checker, const struct form *form)
{
    struct boot_name name = {*form->key, form->boot, form->kind};
    struct boot *boot = table_find(&checker->boots, &name);
    if (!boot) {
        if (checker->boots.count < CHECKER_MAX_BOOTS) {
            boot = memory_new(sizeof *boot);
        } else {
            boot = list_first(&checker->by_activity, struct boot, by_activity);
            list_remove(&checker->by_activity, &boot->by_activity);
            table_remove(&checker->boots, boot);
        }
        *boot = (struct boot){.name = name, .first = form->sequence};
        table_insert(&checker->boots, boot);
    }
    list_move_to_end(&checker->by_activity, &boot->by_activity);
    return boot;
}

static void check_chain(struct checker *checker, struct checked *result, const uint8_t *identity)
{
    static const enum verdict verdicts[] = {
        [WINDOW_ACCEPTED] = VERDICT_ACCEPTED,
        [WINDOW_DUPLICATE] = VERDICT_DUPLICATE,
        [WINDOW_STALE] = VERDICT_STALE,
        [WINDOW_FORK] = VERDICT_FORK,
    };
    struct boot *boot = boot_of(checker, &result->form);
    struct window_result offered = window_offer(&boot->window, &result->form, identity);
    uint64_t sequence = result->form.sequence;
    result->verdict = verdicts[offered.verdict];
    result->skipped = offered.skipped;
    result->broken = offered.broken;
    result->late = offered.verdict == WINDOW_ACCEPTED && boot->first < sequence &&
                   sequence < boot->window.highest;
}

static void check_group(struct checker *checker, const struct capture_entry *entries, size_t count,
                        struct checked *results)
{
    size_t jobs = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_signed = form_is_signed_kind(entries[i].record.kind);
        results[i] = (struct checked){is_signed ? VERDICT_INVALID : VERDICT_UNSIGNED};
        struct form *form = &results[i].form;
        if (!form_decode(entries[i].record, form))
            continue;
        checker->signatures[jobs] = form_signature(form);
        checker->hashes[jobs++] =
            (struct lanes_hash){form->body.data, form->body.size, checker->identities[i]};
    }
    verifier_check(checker->verifier, checker->signatures, jobs);
    lanes_blake2s(checker->hashes, jobs);
    for (size_t i = 0, job = 0; i < count; i++) {
        if (!results[i].form.key || !checker->signatures[job++].valid)
            continue;
        if (results[i].form.kind == RECORD_RECEIVER_INFO)
            results[i].verdict = VERDICT_ACCEPTED;
        else
            check_chain(checker, &results[i], checker->identities[i]);
    }
}

void checker_check(struct checker *checker, const struct capture_entry *entries, size_t count,
                   struct checked *results)
{
    for (size_t at = 0; at < count; at += CHECKER_GROUP) {
        size_t group = count - at < CHECKER_GROUP ? count - at : CHECKER_GROUP;
        check_group(checker, entries + at, group, results + at);
    }
}

size_t checker_gather(struct span *records, uint64_t arrival_us, struct capture_entry *entries,
                      size_t most)
{
    size_t count = 0;
    while (count < most && record_next(records, &entries[count].record))
        entries[count++].arrival_us = arrival_us;
    return count;
}
