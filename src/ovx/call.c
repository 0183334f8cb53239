#include "ovx/call.h"

#include "client/dial.h"

enum { REQUEST_ID = 1 };

struct caller {
    const struct call *call;
    uv_loop_t loop;
    struct dial *dial;
    struct ovx *ovx;
    struct timer *end;
    struct buffer long_reply;
    bool asked, streaming, done;
    enum call_result result;
    json_t *answer;
    struct error *error;
};

static void finish(struct caller *caller, enum call_result result)
{
    caller->done = true;
    caller->result = result;
    uv_stop(&caller->loop);
}

static void fail(struct caller *caller, const char *what, const char *why)
{
    error_format(caller->error, "%s %s: %s", what, endpoint_text(&caller->call->server).text, why);
    finish(caller, CALL_FAILED);
}

static void on_open(void *context, struct ovx_link *link)
{
    struct caller *caller = context;
    char *body = json_dumps(caller->call->words, JSON_COMPACT);
    memory_require(body);
    caller->asked = true;
    if (!ovx_send(link, &(struct ovx_message){OVX_REQUEST, REQUEST_ID, span_of_text(body)}, NULL,
                  NULL))
        fail(caller, "cannot ask", "the request is too long");
    free(body);
}

static bool on_message(void *context, struct ovx_link *link, const struct ovx_message *message)
{
    (void)link;
    struct caller *caller = context;
    if (caller->done || message->id != REQUEST_ID || message->kind == OVX_REQUEST)
        return true;
    bool refused = message->kind == OVX_ERROR;
    struct span body =
        caller->long_reply.size && !refused ? buffer_span(&caller->long_reply) : message->body;
    json_t *answer = json_loadb((const char *)body.data, body.size, 0, NULL);
    if (!json_is_object(answer)) {
        json_decref(answer);
        fail(caller, "a bad answer from", "it is not a JSON object");
        return true;
    }
    const char *why = json_string_value(json_object_get(answer, "error"));
    error_format(caller->error, "%s", why ? why : "the relay refused the request");
    caller->answer = answer;
    finish(caller, refused ? CALL_REFUSED : CALL_ANSWERED);
    return true;
}

static bool on_stream(void *context, struct ovx_link *link, struct span bytes)
{
    (void)link;
    struct caller *caller = context;
    const struct call *call = caller->call;
    if (caller->done)
        return true;
    if (!caller->streaming && call->duration)
        timer_once(caller->end, call->duration);
    caller->streaming = true;
    if (call->sink && !call->sink(call->context, bytes, caller->error))
        finish(caller, CALL_FAILED);
    else if (!call->sink && caller->long_reply.size + bytes.size > CALL_MAX_REPLY)
        fail(caller, "a bad answer from", "it is over 512 MiB");
    else if (!call->sink)
        buffer_put(&caller->long_reply, bytes.data, bytes.size);
    return true;
}

static void on_close(void *context, struct ovx_link *link, const char *why)
{
    (void)link;
    struct caller *caller = context;
    if (caller->done)
        return;
    if (!caller->asked)
        fail(caller, "no operator link (--admin), or a busy one, at", why);
    else if (!caller->streaming && !why)
        fail(caller, "no answer from", "it closed the link, as it does when the secret is wrong");
    else
        fail(caller, "lost the link to",
             why ? why : "the relay stopped, its secret changed, or we read too slowly");
}

static void on_dialled(void *context, const struct dial_result *result)
{
    struct caller *caller = context;
    caller->dial = NULL;
    if (result->descriptor < 0)
        fail(caller, "cannot reach the operator link (--admin) at", result->error.text);
    else
        ovx_adopt(caller->ovx, result->descriptor, OVX_CLIENT);
}

static void on_end(void *context)
{
    struct caller *caller = context;
    if (!caller->done)
        finish(caller, CALL_STOPPED);
}

enum call_result call_run(const struct call *call, json_t **answer, struct error *error)
{
    struct caller caller = {call, .result = CALL_STOPPED, .error = error};
    loop_init(&caller.loop);
    struct ovx_settings settings = {
        call->password,
        .limits = OVX_DEFAULT_LIMITS,
        .handlers = {on_open, on_message, on_stream, on_close},
        .context = &caller,
    };
    caller.ovx = ovx_new(&caller.loop, &settings);
    caller.end = timer_new(&caller.loop, on_end, &caller);
    caller.dial =
        dial_start(&caller.loop, &(struct dial_target){call->server}, on_dialled, &caller);
    loop_run_until_signal(&caller.loop);
    caller.done = true;
    dial_cancel(caller.dial);
    timer_free(caller.end);
    ovx_free(caller.ovx);
    loop_finish(&caller.loop);
    buffer_free(&caller.long_reply);
    *answer = caller.answer;
    return caller.result;
}
