// Times `tallyho inspect` on a capture, against the plain stack on the same batches.
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "client/capture_reader.h"
#include "harness/plain.h"
#include "sim/world.h"

enum { RECEIVERS = 2000, MEAN_RECEPTIONS = 600, CAPTURE_SIZE = 1000000000 };

struct signer {
    struct identity identity;
    struct chain chain;
};

static void put_round(struct buffer *out, struct world_view *view, struct signer *signers,
                      uint64_t round)
{
    struct buffer observations = {0};
    for (size_t i = 0; i < RECEIVERS; i++) {
        observations.size = 0;
        struct batch batch = {.count = world_listen(view, i, round, &observations)};
        batch.observations = buffer_span(&observations);
        buffer_put_be(out, 8, round * SECOND);
        batch_encode(out, RECORD_BATCH, &batch, &signers[i].chain, &signers[i].identity);
    }
    buffer_free(&observations);
}

static bool make_capture(const char *path, struct error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    if (file < 0)
        return errno == EEXIST || error_set(error, "cannot write %s: %m", path);
    log_info("writing 1 GB of %d simulated receivers to %s", RECEIVERS, path);
    struct world *world = world_new(&(struct world_plan){1, RECEIVERS, 1, MEAN_RECEPTIONS});
    struct world_view *view = world_view_new(world);
    struct signer *signers = memory_zeroed(RECEIVERS, sizeof *signers);
    for (size_t i = 0; i < RECEIVERS; i++) {
        identity_generate(&signers[i].identity);
        signers[i].chain = chain_new();
    }
    struct buffer out = {0};
    capture_encode_header(&out);
    bool written = true;
    for (uint64_t round = 0, size = 0; written && size < CAPTURE_SIZE; round++, out.size = 0) {
        put_round(&out, view, signers, round);
        written = file_write_all(file, buffer_span(&out)) ||
                  error_set(error, "cannot write %s: %m", path);
        size += out.size;
    }
    close(file);
    buffer_free(&out);
    free(signers);
    world_view_free(view);
    world_free(world);
    return written;
}

// Reading it also brings it into the page cache, where the plain stack's batches are too.
static bool time_plain(const char *path, double *seconds, struct error *error)
{
    static struct plain_sample sample;
    struct capture_reader reader;
    if (!capture_reader_open(&reader, path, error))
        return false;
    double bytes = 0;
    for (struct capture_entry entry; capture_reader_next(&reader, &entry, 1);) {
        if (entry.record.kind == RECORD_BATCH) {
            plain_offer(&sample, record_whole(entry.record), false);
            bytes += (double)record_whole(entry.record).size;
        }
    }
    capture_reader_close(&reader);
    struct plain_cost cost = {0};
    double batches = (double)sample.offered;
    bool measured = plain_measure(&sample, bytes / batches, &cost, error);
    *seconds = (cost.verify + cost.hash) * batches / SECOND;
    printf("%.0f MB in %.0f batches\n", bytes / 1e6, batches);
    plain_free(&sample);
    return measured;
}

static bool time_inspect(char *program, char *path, double plain_seconds, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    micros started = clock_now();
    pid_t pid;
    int status = 0;
    errno = posix_spawn(&pid, program, &actions, NULL, (char *[]){program, "inspect", path, NULL},
                        environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno)
        return error_set(error, "cannot run %s: %m", program);
    if (waitpid(pid, &status, 0) != pid || status != 0)
        return error_set(error, "inspect failed");
    double seconds = (double)(clock_now() - started) / SECOND;
    printf("plain stack (verify and hash) %6.2f s of CPU\n"
           "tallyho inspect               %6.2f s elapsed, on one thread\n"
           "ratio                         %6.1f\n",
           plain_seconds, seconds, plain_seconds / seconds);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: bench-inspect TALLYHO CAPTURE\nA missing CAPTURE is made.\n", stderr);
        return 2;
    }
    struct error error;
    double plain_seconds;
    if (crypto_init(&error) && make_capture(argv[2], &error) &&
        time_plain(argv[2], &plain_seconds, &error) &&
        time_inspect(argv[1], argv[2], plain_seconds, &error))
        return EXIT_SUCCESS;
    log_error("%s", error.text);
    return EXIT_FAILURE;
}
