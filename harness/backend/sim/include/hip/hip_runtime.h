// The device side of HIP, for the simulator. It is parsed for every program, so it includes nothing of the C++ library.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "hip_version.h"
#include "simulator/language.h"

#include "simulator/amdgcn.h"
#include "simulator/atomics.h"
#include "simulator/bits.h"
#include "simulator/dot.h"
#include "simulator/lanes.h"
#include "simulator/math.h"
#include "simulator/matrix.h"
#include "simulator/vectors.h"
