// Another command of this program, as a process that never outlives this one.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "client/loop.h"

struct child {
    pid_t pid; // 0 unless it was started and is not yet stopped
    int descriptor;
    struct watch *watch;
    struct buffer log; // the end of what it wrote
    bool ended;        // by itself, which stops the loop
    uv_loop_t *loop;
};

// `arguments` are the command's name and its flags, then NULL.
bool child_start(struct child *child, uv_loop_t *loop, const char *const *arguments,
                 struct error *error);
// Waits for it. Fails, with its last line, if it had ended by itself or does not exit with 0.
bool child_stop(struct child *child, const char *name, struct error *error);
