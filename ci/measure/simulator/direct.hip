// The direct product, with the kernel that times it.
#include "direct.h"
#include "stamp.h"
