#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/target.h"
#include "cost.h"

enum { LINES_BETWEEN_LOOKS = 50 };

pid_t cost_start(const char *const *arguments, int output, struct error *error)
{
    pid_t pid = access(arguments[0], X_OK) == 0 ? fork() : -1;
    if (pid < 0)
        error_format(error, "cannot run %s: %m", arguments[0]);
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0)
        execv(arguments[0], (char *const *)arguments);
    _exit(EXIT_FAILURE);
}

bool cost_finish(pid_t pid, struct cost *cost, struct error *error)
{
    int status;
    struct rusage usage;
    if (wait4(pid, &status, 0, &usage) != pid || status != 0)
        return error_set(error, "tallyho mlat failed");
    cost->cpu = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND + usage.ru_utime.tv_usec +
                usage.ru_stime.tv_usec;
    return true;
}

// The peak that wait4 gives would count this process's memory too, from before the exec.
void cost_note_memory(pid_t pid, struct cost *cost)
{
    uint64_t peak = target_memory(&(struct target){.pid = pid}, true);
    cost->peak_memory = peak > cost->peak_memory ? peak : cost->peak_memory;
}

static bool read_fix(const char *line, struct fix *fix)
{
    json_t *object = json_loads(line, 0, NULL);
    const char *address;
    json_int_t time, sigma;
    double lat, lon;
    bool read = json_unpack(object, "{s:s,s:I,s:F,s:F,s:I}", "address", &address, "time_ms", &time,
                            "lat", &lat, "lon", &lon, "sigma_m", &sigma) == 0;
    if (read)
        *fix = (struct fix){(uint32_t)strtoul(address, NULL, 16), (uint64_t)time,
                            (int32_t)lround(lat * 1e7), (int32_t)lround(lon * 1e7),
                            .sigma_m = (uint32_t)sigma};
    json_decref(object);
    return read;
}

bool cost_of_capture(const struct workload *workload, struct cost *cost, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot make a pipe: %m");
    const char *arguments[] = {workload->program, "mlat", "--capture", workload->capture, NULL};
    pid_t pid = cost_start(arguments, ends[1], error);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    memory_require(output);
    char line[512];
    struct fix fix;
    for (size_t count = 0; fgets(line, sizeof line, output) && read_fix(line, &fix); count++) {
        score_sky_fix(&cost->score, workload->sky, workload->sky->plan.start, &fix, 0);
        if (count % LINES_BETWEEN_LOOKS == 0)
            cost_note_memory(pid, cost);
    }
    bool whole = feof(output) || error_set(error, "tallyho mlat printed what is no fix: %s", line);
    fclose(output);
    buffer_free(&cost->score.delays); // a replay has none
    return pid > 0 && cost_finish(pid, cost, error) && whole;
}
