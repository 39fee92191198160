// One conversion for each thread, through a byte of the register that is not the first.
__global__ void decode_fp8(const void* from, void* to) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    static_cast<float*>(to)[i] = __builtin_amdgcn_cvt_f32_fp8(static_cast<const uint8_t*>(from)[i] << 16 | 0x1234, 2);
}

__global__ void decode_bf8(const void* from, void* to) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    static_cast<float*>(to)[i] = __builtin_amdgcn_cvt_pk_f32_bf8(static_cast<const uint8_t*>(from)[i] << 24 | 0x1234, true)[1];
}

__global__ void encode_fp8(const void* from, void* to) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int word = __builtin_amdgcn_cvt_pk_fp8_f32(0, static_cast<const float*>(from)[i], 0x55551234, true);
    assert((word & 0xffffff) == 0x1234);
    static_cast<uint8_t*>(to)[i] = word >> 24;
}

__global__ void encode_bf8(const void* from, void* to) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int word = __builtin_amdgcn_cvt_pk_bf8_f32(static_cast<const float*>(from)[i], 0, 0x12345555, false);
    assert(word >> 8 == 0x123400);
    static_cast<uint8_t*>(to)[i] = word;
}
