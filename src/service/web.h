// The pages of --metrics.
#pragma once

#include "base/http.h"

// Its context is the service.
http_handler web_answer;
