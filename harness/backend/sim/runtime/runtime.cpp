// The runtime is one translation unit: that builds fastest, and lets the hooks inline what they call.
#include "atomics.h"
#include "collectives.h"
#include "fp8.h"
#include "grid.h"
#include "instrumentation.h"
#include "libc.h"
#include "matrix.h"
