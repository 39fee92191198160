// What device code can use of this header is built into the compiler.
#pragma once
