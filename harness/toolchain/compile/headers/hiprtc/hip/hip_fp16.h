// What device code can use of this header is built into hipRTC.
#pragma once
