#include "cores.h"

#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"

static cpu_set_t allowed;

struct share {
    pthread_t thread;
    size_t first, count;
    void (*work)(void *context, size_t index);
    void *context;
};

void cores_init(void)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
}

// The allowed CPUs with ranks in [from, to).
static cpu_set_t ranked(int from, int to)
{
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int cpu = 0, rank = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && rank++ >= from && rank <= to)
            CPU_SET(cpu, &chosen);
    }
    return chosen;
}

cpu_set_t cores_for_relay(size_t shards)
{
    return ranked(CPU_COUNT(&allowed) - (int)shards, CPU_COUNT(&allowed));
}

static void take(cpu_set_t chosen)
{
    sched_setaffinity(0, sizeof chosen, &chosen);
}

void cores_take_first(void)
{
    take(ranked(0, 1));
}

void cores_take_last(void)
{
    take(cores_for_relay(1));
}

micros cores_waited(void)
{
    long long nanoseconds = 0;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return 0;
    int found = fscanf(file, "%*u %lld", &nanoseconds);
    fclose(file);
    return found == 1 ? nanoseconds / 1000 : 0;
}

size_t cores_workers(void)
{
    return CPU_COUNT(&allowed) < MAX_WORKERS ? (size_t)CPU_COUNT(&allowed) : MAX_WORKERS;
}

static void *work_share(void *argument)
{
    const struct share *share = argument;
    take(allowed);
    for (size_t i = share->first, step = cores_workers(); i < share->count; i += step)
        share->work(share->context, i);
    return NULL;
}

void cores_share(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct share shares[MAX_WORKERS];
    size_t workers = cores_workers();
    for (size_t i = 0; i < workers; i++) {
        shares[i] = (struct share){.first = i, .count = count, .work = work, .context = context};
        memory_require(pthread_create(&shares[i].thread, NULL, work_share, &shares[i]) == 0);
    }
    for (size_t i = 0; i < workers; i++)
        pthread_join(shares[i].thread, NULL);
}
