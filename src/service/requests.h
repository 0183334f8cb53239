// What an operator may ask, apart from how it travels.
#pragma once

#include "service/service.h"

enum outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_MISUSED,
    OUTCOME_CAPTURE, // for the link to do
};

struct request {
    struct service *service;
    struct address from;
    const char *argument; // or NULL
    struct buffer reply;  // a JSON object, if it is done; for the caller to free
    struct error error;
};

// `body` is a JSON array of words.
enum outcome request_answer(struct request *request, struct span body);
