// How any thread gets work to a shard: a lock-free list that is never full, so no sender ever
// waits. Each sender's mail arrives in order. What fills it is bounded where it enters the relay.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct shard;

// The first member of whatever is sent. `deliver` runs on the shard and owns the mail.
struct mail {
    struct mail *next;
    void (*deliver)(struct shard *shard, struct mail *mail);
};

struct mailbox {
    _Atomic(struct mail *) newest;
    atomic_bool reader_asleep;
};

// True if the caller must wake the reader.
static inline bool mailbox_put(struct mailbox *mailbox, struct mail *mail)
{
    mail->next = atomic_load(&mailbox->newest);
    while (!atomic_compare_exchange_weak(&mailbox->newest, &mail->next, mail))
        continue;
    return atomic_exchange(&mailbox->reader_asleep, false);
}

// All of it, oldest first.
static inline struct mail *mailbox_take(struct mailbox *mailbox)
{
    struct mail *oldest = NULL;
    for (struct mail *mail = atomic_exchange(&mailbox->newest, NULL), *older; mail; mail = older) {
        older = mail->next;
        mail->next = oldest;
        oldest = mail;
    }
    return oldest;
}

// True if the reader may sleep: there is no mail, and the next sender will wake it.
static inline bool mailbox_begin_sleep(struct mailbox *mailbox)
{
    atomic_store(&mailbox->reader_asleep, true);
    return atomic_load(&mailbox->newest) == NULL;
}

static inline void mailbox_end_sleep(struct mailbox *mailbox)
{
    atomic_store(&mailbox->reader_asleep, false);
}
