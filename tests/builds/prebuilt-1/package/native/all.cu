__global__ void fill(unsigned* out, unsigned value) { *out = value; }
