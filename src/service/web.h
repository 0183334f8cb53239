// The pages of --metrics and of --status. The context of both is the service.
#pragma once

#include "base/http.h"

// The status page and /healthz.
http_handler web_answer_public;
// Those and /metrics.
http_handler web_answer_operator;
