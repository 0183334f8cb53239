#include "demo/child.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

enum { LOG_KEPT = 4096, MAX_ARGUMENTS = 32 };

static bool read_log(struct child *child)
{
    ssize_t size = read(child->descriptor, buffer_reserve(&child->log, LOG_KEPT), LOG_KEPT);
    child->log.size += size > 0 ? (size_t)size : 0;
    if (child->log.size > LOG_KEPT)
        buffer_drop_front(&child->log, child->log.size - LOG_KEPT);
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

static void on_output(void *context)
{
    struct child *child = context;
    child->ended = !read_log(child);
    if (child->ended)
        uv_stop(child->loop);
}

// In a session of its own, so that Ctrl-C reaches only the parent, which stops things in order.
static _Noreturn void become(const char *program, const char *const *argv, int output, pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent && setsid() >= 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
        execv(program, (char *const *)argv);
    _exit(EXIT_FAILURE);
}

bool child_start(struct child *child, uv_loop_t *loop, const char *const *arguments,
                 struct error *error)
{
    char program[PATH_MAX];
    const char *argv[MAX_ARGUMENTS] = {program};
    for (size_t i = 0; arguments[i] && i + 2 < MAX_ARGUMENTS; i++)
        argv[i + 1] = arguments[i];
    int ends[2];
    if (uv_exepath(program, &(size_t){sizeof program}) != 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot start `tallyho %s`: %m", arguments[0]);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become(program, argv, ends[1], parent);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error_set(error, "cannot start `tallyho %s`: %m", arguments[0]);
    }
    *child = (struct child){pid, ends[0], watch_new(loop, ends[0], on_output, child), .loop = loop};
    watch_set(child->watch, UV_READABLE);
    return true;
}

static struct span last_line(struct span text)
{
    text = text_trim(text);
    const uint8_t *end_of_previous = memrchr(text.data, '\n', text.size);
    span_take(&text, end_of_previous ? (size_t)(end_of_previous - text.data) + 1 : 0);
    return text;
}

bool child_stop(struct child *child, const char *name, struct error *error)
{
    if (!child->pid)
        return true;
    watch_free(child->watch);
    kill(child->pid, SIGTERM);
    fcntl(child->descriptor, F_SETFL, 0);
    while (read_log(child))
        continue;
    close(child->descriptor);
    int status = 0;
    waitpid(child->pid, &status, 0);
    // SIGTERM itself ends a child that has not got as far as catching it.
    bool clean =
        !child->ended && (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM));
    struct span line = last_line(buffer_span(&child->log));
    if (!clean && WIFSIGNALED(status))
        error_format(error, "the demo's %s ended: %s", name, strsignal(WTERMSIG(status)));
    else if (!clean)
        error_format(error, "the demo's %s ended: %.*s", name, (int)line.size, line.data);
    buffer_free(&child->log);
    child->pid = 0;
    return clean;
}
