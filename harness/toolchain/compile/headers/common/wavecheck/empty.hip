// Any compiler that knows a chip can build this for it.
__global__ void empty() {}
