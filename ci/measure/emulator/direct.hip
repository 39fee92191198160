#include "../simulator/direct.h"
