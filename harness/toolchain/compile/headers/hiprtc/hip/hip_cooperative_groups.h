// Newer releases of hipRTC have this header built in.
#pragma once

#ifndef HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_H
#include_next <hip/hip_cooperative_groups.h>
#endif
