#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "cores.h"

#define WAIT_STEP (10 * MILLISECOND)
#define WAIT_LIMIT (30 * SECOND)

// A world feeder that sends more batches a second than this would meet the relay's pacing.
enum { PACED_BATCHES = 6, LOG_TAIL = 4096, MAX_TEXT = 1 << 20 };

struct path {
    char text[PATH_MAX + 16];
};

static struct path in_folder(const struct target *target, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", target->folder, name);
    return path;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

// Both sockets stay open until both ports are known, so that they differ.
static bool choose_ports(struct target *target, struct error *error)
{
    uint16_t *ports[] = {&target->contact.endpoint.port, &target->metrics_port};
    int sockets[COUNT(ports)];
    bool chosen = true;
    for (size_t i = 0; i < COUNT(ports); i++) {
        struct sockaddr_in address = loopback(0);
        sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
        if (sockets[i] < 0 || bind(sockets[i], (struct sockaddr *)&address, sizeof address) != 0 ||
            getsockname(sockets[i], (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
            chosen = error_set(error, "cannot find a free port: %m");
        *ports[i] = ntohs(address.sin_port);
    }
    for (size_t i = 0; i < COUNT(ports); i++)
        close(sockets[i]);
    strcpy(target->contact.endpoint.host, "127.0.0.1");
    return chosen;
}

// Each word ends with a zero.
#define put_word(words, ...) (buffer_printf(words, __VA_ARGS__), buffer_put(words, "", 1))

static void put_program(struct buffer *words, const struct settings *settings)
{
    char *own = realpath("/proc/self/exe", NULL);
    if (settings->program)
        put_word(words, "%s", settings->program);
    else
        put_word(words, "%s/tallyho", own ? dirname(own) : ".");
    free(own);
}

static bool would_be_paced(const struct settings *settings)
{
    return settings->flat_out || settings->replay ||
           settings->rate > PACED_BATCHES * settings->feeders;
}

static void put_flags(struct buffer *words, const struct target *target,
                      const struct settings *settings, const struct key *link)
{
    put_word(words, "relay");
    put_word(words, "--key=%s", in_folder(target, "key").text);
    put_word(words, "--state=%s", target->folder);
    put_word(words, "--listen=%s", endpoint_text(&target->contact.endpoint).text);
    put_word(words, "--metrics=127.0.0.1:%u", target->metrics_port);
    put_word(words, "--shards=%" PRIu64, settings->shards);
    if (would_be_paced(settings))
        put_word(words, "--max-feeder-bytes-per-sec=0");
    if (settings->link)
        put_word(words, "--accept-relay=%s", key_text(link).text);
    if (settings->raw + settings->regional + settings->dedup + settings->region_sets > 256)
        put_word(words, "--max-subscribers=%d", MAX_RAW_SUBSCRIBERS + MAX_DEDUP_SUBSCRIBERS);
    for (size_t i = 0; i < settings->relay_flags.count; i++)
        put_word(words, "%s", settings->relay_flags.items[i]);
}

static _Noreturn void become_relay(const struct target *target, const struct buffer *words,
                                   size_t shards)
{
    char **argv = memory_zeroed(words->size + 1, sizeof *argv);
    for (size_t at = 0, i = 0; at < words->size; at += strlen(argv[i++]) + 1)
        argv[i] = (char *)words->data + at;
    cpu_set_t cores = cores_for_relay(shards);
    sched_setaffinity(0, sizeof cores, &cores);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setpgid(0, 0);
    int log = open(in_folder(target, "log").text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
        execv(argv[0], argv);
    dprintf(STDERR_FILENO, "cannot run %s: %m\n", argv[0]);
    _exit(EXIT_FAILURE);
}

static int dial_loopback(uint16_t port)
{
    struct sockaddr_in address = loopback(port);
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    close(connection);
    return -1;
}

static bool has_exited(const struct target *target)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)target->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static bool await_listening(const struct target *target, struct error *error)
{
    for (micros waited = 0; waited < WAIT_LIMIT && !has_exited(target); waited += WAIT_STEP) {
        usleep(WAIT_STEP);
        int connection = dial_loopback(target->contact.endpoint.port);
        if (connection >= 0)
            return close(connection) == 0;
    }
    return error_set(error, "the relay did not start");
}

static bool make_folder(struct target *target, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    snprintf(target->folder, PATH_MAX, "%s/tallyho-bench-XXXXXX",
             parent && *parent ? parent : "/tmp");
    if (!mkdtemp(target->folder)) {
        error_format(error, "cannot make %s: %m", target->folder);
        *target->folder = 0;
        return false;
    }
    struct identity identity;
    if (!identity_create(&identity, in_folder(target, "key").text, error))
        return false;
    target->contact.key = identity.key;
    return true;
}

bool target_open(struct target *target, const struct settings *settings, const struct key *link,
                 struct error *error)
{
    *target = (struct target){settings->relay, (pid_t)settings->relay_pid};
    if (target->pid && !target_memory(target, false))
        return error_set(error, "there is no process %d", target->pid);
    if (settings_name_a_relay(settings))
        return true;
    if (!make_folder(target, error) || !choose_ports(target, error))
        return false;
    struct buffer words = {0};
    put_program(&words, settings);
    put_flags(&words, target, settings, link);
    target->pid = fork();
    if (target->pid == 0)
        become_relay(target, &words, settings->shards);
    buffer_free(&words);
    target->started = target->pid > 0;
    return target->started ? await_listening(target, error)
                           : error_set(error, "cannot start the relay: %m");
}

static bool stop(const struct target *target, struct error *error)
{
    int status = 0;
    kill(target->pid, SIGTERM);
    for (micros waited = 0; waited < WAIT_LIMIT && !has_exited(target); waited += WAIT_STEP)
        usleep(WAIT_STEP);
    kill(target->pid, SIGKILL);
    waitpid(target->pid, &status, 0);
    if (WIFSIGNALED(status))
        return error_set(error, "the relay died: %s", strsignal(WTERMSIG(status)));
    return status == 0 || error_set(error, "the relay exited with status %d", WEXITSTATUS(status));
}

static void show_log_tail(const struct target *target)
{
    FILE *log = fopen(in_folder(target, "log").text, "re");
    if (!log)
        return;
    char line[LOG_TAIL];
    bool cut = fseek(log, -LOG_TAIL, SEEK_END) == 0;
    for (; fgets(line, sizeof line, log); cut = false) {
        if (!cut)
            fprintf(stderr, "relay| %s", line);
    }
    fclose(log);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    (void)about;
    (void)type;
    (void)walk;
    return remove(path);
}

bool target_close(struct target *target, bool show_log, struct error *error)
{
    bool clean = !target->started || stop(target, error);
    if (target->started && (show_log || !clean))
        show_log_tail(target);
    if (*target->folder)
        nftw(target->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return clean;
}

micros target_cpu(const struct target *target)
{
    clockid_t clock;
    return target->pid && clock_getcpuclockid(target->pid, &clock) == 0 ? clock_read(clock) : 0;
}

// The number behind `name` in what the descriptor gives, or -1. Closes it.
static int64_t read_figure(int descriptor, const char *name)
{
    enum { STEP = 4096 };
    if (descriptor < 0)
        return -1;
    struct buffer text = {0};
    for (ssize_t size;
         text.size < MAX_TEXT && (size = read(descriptor, buffer_reserve(&text, STEP), STEP)) > 0;)
        text.size += (size_t)size;
    close(descriptor);
    buffer_put(&text, "", 1);
    const char *found = strstr((char *)text.data, name);
    int64_t figure = found ? (int64_t)strtod(found + strlen(name), NULL) : -1;
    buffer_free(&text);
    return figure;
}

uint64_t target_memory(const struct target *target, bool peak)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", target->pid);
    int64_t kib = read_figure(open(path, O_RDONLY | O_CLOEXEC), peak ? "\nVmHWM:" : "\nVmRSS:");
    return kib < 0 ? 0 : (uint64_t)kib << 10;
}

int64_t target_accepted(const struct target *target)
{
    int connection = dial_loopback(target->metrics_port);
    if (connection < 0)
        return -1;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){5}, sizeof(struct timeval));
    file_write_all(connection, span_of_text("GET /metrics HTTP/1.0\r\n\r\n"));
    return read_figure(connection, "\ntallyho_batches_total{result=\"accepted\"}");
}
