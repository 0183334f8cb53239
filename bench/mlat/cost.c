#include "cost.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "bench.h"
#include "client/capture_reader.h"

#define RANGE 250e3
enum { RECEPTIONS = 600, BASELINE_BATCHES = 1000 };

static double count_receptions(const struct sky_plan *plan, double *transmissions)
{
    struct sky *sky = sky_new(plan);
    struct transmissions sent = {0};
    struct observation observation;
    size_t receptions = 0;
    sky_transmit(sky, 0, 1, &sent);
    for (size_t i = 0; i < sent.count; i++)
        for (size_t j = 0; j < plan->station_count; j++)
            receptions += station_hear(&sky->stations[j], &sent.items[i], &observation);
    *transmissions = (double)sent.count;
    free(sent.items);
    sky_free(sky);
    return (double)receptions;
}

// The area decides how many hear each transmission; then the aircraft are made to give each
// receiver its 600 receptions a second.
static struct sky_plan plan_of(const struct request *request, double *heard_by)
{
    struct sky_plan plan = sky_default_plan(request->seed);
    double receivers = (double)request->receivers, transmissions;
    double crowding = (1 - plan.loss) * receivers / (double)request->heard_by;
    plan.centre.lat = 35;
    plan.range = RANGE;
    plan.adsb_share = (double)request->adsb / 100;
    plan.station_count = request->receivers;
    plan.station_radius = plan.flight_radius = RANGE * fmax(sqrt(crowding) - 0.25, 0.3);
    plan.flight_count = 70 * request->receivers / request->heard_by + 100;
    for (int pass = 0; pass < 2; pass++) {
        double receptions = count_receptions(&plan, &transmissions);
        *heard_by = receptions / transmissions;
        plan.flight_count =
            (size_t)ceil((double)plan.flight_count * RECEPTIONS * receivers / fmax(receptions, 1));
    }
    return plan;
}

static bool write_capture(struct scene *scene, uint64_t seconds, int file, struct error *error)
{
    struct buffer out = {0};
    bool written = true;
    capture_encode_header(&out);
    for (uint64_t i = 0; i < seconds && written; i++, out.size = 0) {
        scene_play(scene, &out);
        written = file_write_all(file, buffer_span(&out));
    }
    buffer_free(&out);
    return written || error_set(error, "cannot write the capture: %m");
}

// What libsodium takes just to verify a batch: a yardstick that slows down with the machine.
static double time_verification(const char *path)
{
    struct capture_reader reader;
    struct error error;
    if (!capture_reader_open(&reader, path, &error))
        return NAN;
    micros spent = 0;
    size_t count = 0;
    struct buffer message = {0};
    struct form form;
    for (struct capture_entry entry;
         count < BASELINE_BATCHES && capture_reader_next(&reader, &entry, 1);) {
        if (entry.record.kind != RECORD_BATCH || !form_decode(entry.record, &form) ||
            form.sequence == 0)
            continue;
        size_t size = form.body.size - SIGNATURE_SIZE;
        message.size = 0;
        buffer_put(&message, "tally batch", sizeof "tally batch");
        buffer_put(&message, form.body.data, size);
        spent -= clock_read(CLOCK_THREAD_CPUTIME_ID);
        count += crypto_sign_verify_detached(form.body.data + size, message.data, message.size,
                                             form.key->bytes) == 0;
        spent += clock_read(CLOCK_THREAD_CPUTIME_ID);
    }
    buffer_free(&message);
    capture_reader_close(&reader);
    return (double)spent / (double)count;
}

static bool measure(const char *name, const struct request *request,
                    const struct workload *workload,
                    bool (*run)(const struct workload *, struct cost *, struct error *),
                    struct error *error)
{
    if (!is_requested(request, name))
        return true;
    struct cost cost = {0};
    bool ran = run(workload, &cost, error) &&
               (cost.score.errors.size || error_set(error, "%s gave no fix", name));
    if (ran) {
        // The first batch of each receiver holds half a second, on average.
        double each =
            (double)cost.cpu / (double)request->receivers / ((double)request->seconds - 0.5);
        printf("%-8s %8.3f ms %9.2f %6.1f MB %6zu ", name, each / 1000,
               each / time_verification(workload->capture), (double)cost.peak_memory / 1e6,
               values_count(&cost.score.errors));
        print_errors(&cost.score);
        if (cost.score.delays.size)
            printf("  %.2f s, %.2f s", values_quantile(&cost.score.delays, 0.5),
                   values_quantile(&cost.score.delays, 1));
        putchar('\n');
        fflush(stdout);
    }
    score_free(&cost.score);
    return ran;
}

bool bench_cost(const struct request *request, struct error *error)
{
    if (!is_requested(request, "capture") && !is_requested(request, "live"))
        return error_set(error, "--only '%s' is not capture or live", request->only);
    int file = request->write ? open(request->write, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                              : memfd_create("capture", MFD_CLOEXEC);
    if (file < 0)
        return error_set(error, "cannot create the capture: %m");
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    double heard_by;
    struct sky_plan plan = plan_of(request, &heard_by);
    fprintf(stderr, "simulating %zu aircraft over %zu receivers\n", plan.flight_count,
            plan.station_count);
    struct scene *scene = scene_new(&plan);
    struct workload workload = {request->tallyho ? request->tallyho : "build/tallyho", path,
                                scene->sky};
    bool ran = write_capture(scene, request->seconds, file, error);
    if (ran)
        printf("%zu receivers at %.0f receptions a second; %.0f hear each transmission\n"
               "mode     CPU/receiver-s  ratio    memory  fixes " ERROR_HEADINGS
               "  delay: median, worst\n",
               plan.station_count,
               (double)scene->receptions / (double)plan.station_count / (scene->second - 0.5),
               heard_by);
    ran = ran && measure("capture", request, &workload, cost_of_capture, error) &&
          measure("live", request, &workload, cost_of_live, error);
    scene_free(scene);
    close(file);
    return ran;
}
