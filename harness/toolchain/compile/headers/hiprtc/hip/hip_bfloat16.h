// Newer releases of hipRTC have this header built in.
#pragma once

#ifndef _HIP_BFLOAT16_H_
#include_next <hip/hip_bfloat16.h>
#endif
